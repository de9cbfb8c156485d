import type { ProcessAction, ProcessDetail } from '../protocol/processes.js';
import { identityOf } from '../protocol/session-folder.js';
import { holdsWithin } from '../util/deadline.js';
import { BenchtopError } from '../util/errors.js';
import { type Identity, isAlive, isOwn, isStopped, readProcess, signal } from './proc.js';

/** How long to wait for a signal's effect before reporting that there is none yet. */
const EFFECT_WAIT_MS = 1000;

/**
 * Signals one process of this user, without its children, and resolves with a sentence that says what came of it.
 * It rejects if the process has ended, belongs to another user, or is PID 1 or this process.
 */
export async function signalOwnProcess(
  target: Pick<ProcessDetail, 'pid' | 'start_ticks'>,
  action: ProcessAction,
): Promise<string> {
  const identity = identityOf(target);
  const name = `Process ${target.pid}`;
  const isPaused = (): boolean => {
    const info = readProcess(identity.pid);
    return info !== null && isStopped(info);
  };
  /** Waits for the effect. A process that ends meanwhile is reported as such, whatever the action. */
  const outcome = async (hasEffect: () => boolean, done: string, pending: string): Promise<string> => {
    const settled = await holdsWithin(EFFECT_WAIT_MS, () => !isAlive(identity) || hasEffect());
    return `${name} ${isAlive(identity) ? (settled ? done : pending) : 'has ended.'}`;
  };
  const ending = (pending: string): Promise<string> => outcome(() => false, '', pending);

  switch (action) {
    case 'pause':
      send(identity, 'SIGSTOP');
      return outcome(isPaused, 'is paused.', 'was sent SIGSTOP but has not stopped yet. It may be busy in the driver.');
    case 'resume':
      send(identity, 'SIGCONT');
      return outcome(
        () => !isPaused(),
        'is running.',
        'was sent SIGCONT but is still stopped. A debugger may hold it.',
      );
    case 'interrupt': {
      send(identity, 'SIGINT');
      // A stopped process acts on SIGINT only once it runs again.
      const resumed = isPaused() && signal(identity, 'SIGCONT');
      return ending(`was ${resumed ? 'resumed and ' : ''}sent SIGINT, and has not ended yet.`);
    }
    case 'kill':
      send(identity, 'SIGKILL');
      return ending('was sent SIGKILL but has not ended yet. Freeing GPU memory can take several seconds.');
  }
}

function send(identity: Identity, name: NodeJS.Signals): void {
  const refusal = whyRefused(identity);
  if (refusal !== null) throw new BenchtopError(refusal);
  if (signal(identity, name)) return;
  throw new BenchtopError(whyRefused(identity) ?? `The system did not allow ${name} for process ${identity.pid}.`);
}

function whyRefused(identity: Identity): string | null {
  const { pid } = identity;
  // The system would take 0 or a negative number for a whole group of processes.
  if (!Number.isInteger(pid) || pid <= 0) return `${pid} is not a process ID, so no signal was sent.`;
  if (pid === 1) return 'Process 1 is the init process of this machine or container, so no signal was sent.';
  if (pid === process.pid) return `Process ${pid} is benchtop itself, so no signal was sent.`;
  // The start time is checked after the user: if the process still exists, the user was its own.
  const own = isOwn(pid);
  if (!isAlive(identity)) return `Process ${pid} has already ended, so no signal was sent.`;
  return own ? null : `Process ${pid} belongs to another user, so no signal was sent.`;
}
