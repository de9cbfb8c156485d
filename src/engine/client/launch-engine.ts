import type { Continuation, Launch, LaunchNote, LaunchResult, Recovery } from '../plan/launch.js';
import { BenchtopError, EXIT } from '../util/errors.js';
import { takeEngine } from './engine-process.js';

type Started = Extract<LaunchResult, { folder: string }>;

/** Starts an engine that outlives this process, and resolves once its session exists. Aborting cancels the session. */
export function launchEngine(
  launch: Launch | Continuation | Recovery,
  signal: AbortSignal,
  onNote: (note: string) => void = () => undefined,
): Promise<Started> {
  const { child: engine, closed } = takeEngine();
  let killTimer: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    engine.kill('SIGTERM');
    // An engine that is stuck on a file system cannot act on SIGTERM.
    killTimer = setTimeout(() => engine.kill('SIGKILL'), 3000);
  };
  signal.addEventListener('abort', cancel);
  engine.send(launch, () => undefined);
  return new Promise<Started>((resolve, reject) => {
    engine.on('message', (result: LaunchResult | LaunchNote) => {
      if ('note' in result) onNote(result.note);
      else if ('folder' in result) resolve(result);
      else reject(new BenchtopError(result.error, result.exit_code, result.code));
    });
    void closed.then((end) => {
      if (end instanceof Error) reject(end);
      else if (signal.aborted) reject(new BenchtopError('Cancelled before the session had started.', EXIT.cancelled));
      else reject(new BenchtopError(`The engine exited while it was starting (${end.cause}).\n${end.stderr.trim()}`));
    });
  }).finally(() => {
    signal.removeEventListener('abort', cancel);
    clearTimeout(killTimer);
    engine.stderr?.destroy();
    if (engine.connected) engine.disconnect();
    engine.unref();
  });
}
