import { constants } from 'node:os';
import { type Identity, type ProcessInfo, readProcFile, signal } from './proc.js';

/**
 * Sends a signal to the topmost processes of a tree that have a handler for it, or if none has, to its first process.
 * A wrapping shell or a data loader would die of a signal that only the trainer expects. Returns the PIDs.
 */
export function signalJobTree(root: Identity, members: ProcessInfo[], name: NodeJS.Signals): number[] {
  const below = (parents: ProcessInfo[]): ProcessInfo[] =>
    parents.flatMap((each) =>
      handles(each, name) ? each : below(members.filter(({ parent }) => parent === each.pid)),
    );
  const handlers = below(members.filter(({ pid }) => pid === root.pid));
  return (handlers.length > 0 ? handlers : [root]).filter((each) => signal(each, name)).map(({ pid }) => pid);
}

function handles({ pid }: Identity, name: NodeJS.Signals): boolean {
  const mask = /^SigCgt:\s*([\da-f]+)$/m.exec(readProcFile(pid, 'status') ?? '')?.[1] ?? '0';
  return ((BigInt(`0x${mask}`) >> BigInt(constants.signals[name] - 1)) & 1n) === 1n;
}
