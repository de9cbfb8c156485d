import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';

/** Empty if the file is not there, as when its process has gone. */
export function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** Reads what a file holds from a byte offset on. */
export function readTextFrom(path: string, offset: number): string {
  const fd = openSync(path, 'r');
  const bytes = Buffer.alloc(fstatSync(fd).size - offset);
  readSync(fd, bytes, { position: offset });
  closeSync(fd);
  return bytes.toString();
}

export function descendants(pid: number): number[] {
  const children = threads(pid).flatMap((thread) => readText(`${thread}/children`).match(/\d+/g) ?? []);
  return children.map(Number).flatMap((child) => [child, ...descendants(child)]);
}

/** The fields of /proc/PID/stat from the state on. */
export function statOf(pid: number): string[] {
  const stat = readText(`/proc/${pid}/stat`);
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function threads(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`);
  } catch {
    return [];
  }
}
