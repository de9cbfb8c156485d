import { accessSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Returns the path of a file that describes this machine. Only tests set the variable, to stand in for a machine. */
export function systemPath(path: string): string {
  return join(process.env.BENCHTOP_TEST_ROOT ?? '/', path);
}

export function readText(path: string): string | null {
  return orNull(() => readFileSync(path, 'utf8').trim());
}

export function readNumber(path: string): number | null {
  const text = readText(path);
  return text !== null && /^-?\d+$/.test(text) ? Number(text) : null;
}

export function readLink(path: string): string | null {
  return orNull(() => readlinkSync(path));
}

export function listFolder(path: string): string[] | null {
  return orNull(() => readdirSync(path));
}

export function mayAccess(path: string, mode: number): boolean {
  return orNull(() => accessSync(path, mode)) !== null;
}

export function openFileLimit(): number {
  return Number(/^Max open files +(\d+)/m.exec(readText('/proc/self/limits') ?? '')?.[1] ?? Infinity);
}

/** The kernel's files come and go, and refuse a read for many reasons. All of them mean "unknown". */
export function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** The kernel gives the machine's own PID namespace this fixed number. */
const HOST_NAMESPACE = 'pid:[4026531836]';

/** Whether PIDs here are other than the host's. A kernel without namespaces has no such link. */
export function inContainer(): boolean {
  return (readLink(systemPath('/proc/self/ns/pid')) ?? HOST_NAMESPACE) !== HOST_NAMESPACE;
}
