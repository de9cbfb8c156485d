import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { sum } from './numbers.js';

const TICKS_PER_S = 100;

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

/** The user and system time of a process with all its threads, and of the children that it has reaped. */
export function cpuSOf(pid: number): number {
  return sum(statOf(pid).slice(11, 15).map(Number)) / TICKS_PER_S;
}

/** `VmHWM` is the peak so far. A megabyte is 10^6 bytes. */
export function residentMb(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return (Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readText(`/proc/${pid}/status`))?.[1] ?? 0) * 1024) / 1e6;
}

function threads(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`);
  } catch {
    return [];
  }
}
