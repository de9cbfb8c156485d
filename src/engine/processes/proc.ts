import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { orNull, readLink } from '../util/system-files.js';

/** A PID names a process only together with its start time, since PIDs are reused. */
export interface Identity {
  pid: number;
  startTicks: number;
}

export interface ProcessInfo extends Identity {
  parent: number;
  group: number;
  session: number;
  /** The state is the kernel's letter, such as R, S, D or T. It is Z only once every thread has died. */
  state: string;
}

const scratch = Buffer.allocUnsafeSlow(4096);
let nextListing: Promise<ProcessInfo[]> | null = null;

/** Lists every process, including zombies. Calls in one event-loop turn share one scan of /proc. */
export function listProcesses(): Promise<ProcessInfo[]> {
  nextListing ??= nextTurn().then(() => {
    nextListing = null;
    return listNumbers('/proc').flatMap((pid) => readEntry(pid) ?? []);
  });
  return nextListing;
}

/** A kernel can be built without the `children` files. */
export function listsChildren(): boolean {
  return existsSync(`/proc/self/task/${process.pid}/children`);
}

/** Lists the children of the first thread, which is the one that adopts orphans. Zombies are included. */
export function ownChildren(): number[] {
  return parsePids(readText(`/proc/self/task/${process.pid}/children`));
}

/** Each thread has its own children. Some may be missed while the process runs. */
export function childrenOf(pid: number): number[] {
  return threadsOf(pid).flatMap((thread) => parsePids(readProcFile(pid, `task/${thread}/children`) ?? ''));
}

export function readProcess(pid: number): ProcessInfo | null {
  const entry = readEntry(pid);
  return entry?.state === 'Z' ? null : entry;
}

/** Unlike `readProcess`, this also works for a zombie. */
export function readStartTicks(pid: number): number | null {
  return readEntry(pid)?.startTicks ?? null;
}

export function readProcFile(pid: number, name: string): string | null {
  return orNull(() => readText(`/proc/${pid}/${name}`));
}

export function readProcLink(pid: number, name: string): string | null {
  return readLink(`/proc/${pid}/${name}`);
}

export function isAlive({ pid, startTicks }: Identity): boolean {
  return readProcess(pid)?.startTicks === startTicks;
}

export function isStopped({ state }: ProcessInfo): boolean {
  return state === 'T' || state === 't';
}

export function readRealUid(pid: number): number | null {
  const uid = /^Uid:\s+(\d+)/m.exec(readProcFile(pid, 'status') ?? '')?.[1];
  return uid === undefined ? null : Number(uid);
}

/** Whether a process has the same real user as this one. */
export function isOwn(pid: number): boolean {
  return readRealUid(pid) === process.getuid?.();
}

/** Signals a process unless its PID has been reused. Returns whether the signal was sent. */
export function signal(identity: Identity, name: NodeJS.Signals): boolean {
  return orNull(() => isAlive(identity) && process.kill(identity.pid, name)) ?? false;
}

/** Unlike a signal to each process, this also reaches a child that is just being forked. */
export function signalGroup(group: number, name: NodeJS.Signals): void {
  // Negated, 0 would mean our own group and 1 every process. The call fails if the group is already empty.
  if (group > 1) orNull(() => process.kill(-group, name));
}

export function ownIdentity(): Identity {
  return { pid: process.pid, startTicks: readStartTicks(process.pid) ?? 0 };
}

/** PIDs and start times can be compared only within one boot and one PID namespace. */
export function pidSpace(): string {
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readLink('/proc/self/ns/pid') ?? ''}`;
}

/** Unlike `readProcess`, this also returns a zombie. */
export function readEntry(pid: number): ProcessInfo | null {
  return entryOf(pid, statFields(pid));
}

/** Interprets the result of `statFields`. */
export function entryOf(pid: number, fields: string[] | null): ProcessInfo | null {
  if (fields === null || fields[0] === 'X') return null;
  const [letter = 'Z', parent, group, session] = fields;
  // A dead first thread shows as a zombie while the others still run or release GPU memory.
  const state = letter === 'Z' && Number(fields[17]) > 1 ? stateOfOtherThreads(pid) : letter;
  const startTicks = Number(fields[19]);
  return { pid, state, parent: Number(parent), group: Number(group), session: Number(session), startTicks };
}

function stateOfOtherThreads(pid: number): string {
  const threads = threadsOf(pid);
  if (threads.length === 0) return 'Z';
  return threads.every((thread) => thread === pid || statFields(thread)?.[0] === 'T') ? 'T' : 'R';
}

function threadsOf(pid: number): number[] {
  return orNull(() => listNumbers(`/proc/${pid}/task`)) ?? [];
}

function parsePids(text: string): number[] {
  return text.match(/\d+/g)?.map(Number) ?? [];
}

/** `readFileSync` would allocate 64 KiB for each of these files, since they have no size. */
function readText(path: string): string {
  const fd = openSync(path, 'r');
  try {
    let text = '';
    for (let bytes = readSync(fd, scratch); bytes > 0; bytes = readSync(fd, scratch))
      text += scratch.toString('latin1', 0, bytes);
    return text;
  } finally {
    closeSync(fd);
  }
}

function listNumbers(folder: string): number[] {
  return readdirSync(folder).map(Number).filter(Number.isInteger);
}

/** Returns the fields of `stat` from the state on. The name before them may hold spaces and brackets. */
export function statFields(pid: number): string[] | null {
  const stat = readProcFile(pid, 'stat');
  return stat ? stat.slice(stat.lastIndexOf(')') + 2).split(' ') : null;
}
