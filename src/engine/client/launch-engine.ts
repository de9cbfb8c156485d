import { spawn } from 'node:child_process';
import {
  type Continuation,
  ENGINE_TITLE,
  type Launch,
  type LaunchNote,
  type LaunchResult,
  type Recovery,
} from '../plan/launch.js';
import { BenchtopError, EXIT } from '../util/errors.js';
import { entryPoint } from '../util/package-files.js';

/** By default, V8 gives each thread 48 MiB of young heap (192 on Node 24). Small collections are also shorter. */
const YOUNG_HEAP = '--max-semi-space-size=4';

type Started = Extract<LaunchResult, { folder: string }>;

/** Starts an engine that outlives this process, and resolves once its session exists. Aborting cancels the session. */
export function launchEngine(
  launch: Launch | Continuation | Recovery,
  signal: AbortSignal,
  onNote: (note: string) => void = () => undefined,
): Promise<Started> {
  // This is not a `HelperProcess`: the engine needs no watchdog, and loading execa would delay `run` by about 70 ms.
  const engine = spawn(process.execPath, [YOUNG_HEAP, entryPoint('engine'), ENGINE_TITLE], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let killTimer: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    engine.kill('SIGTERM');
    // An engine that is stuck on a file system cannot act on SIGTERM.
    killTimer = setTimeout(() => engine.kill('SIGKILL'), 3000);
  };
  signal.addEventListener('abort', cancel);
  let stderr = '';
  engine.stderr?.on('data', (chunk: Buffer) => {
    stderr += chunk;
  });
  engine.send(launch, () => undefined);
  return new Promise<Started>((resolve, reject) => {
    engine.on('message', (result: LaunchResult | LaunchNote) => {
      if ('note' in result) onNote(result.note);
      else if ('folder' in result) resolve(result);
      else reject(new BenchtopError(result.error, result.exit_code, result.code));
    });
    engine.once('error', reject).once('close', (code, cause) => {
      if (signal.aborted) reject(new BenchtopError('Cancelled before the session had started.', EXIT.cancelled));
      else
        reject(new BenchtopError(`The engine ended at its start (${cause ?? `exit code ${code}`}).\n${stderr.trim()}`));
    });
  }).finally(() => {
    signal.removeEventListener('abort', cancel);
    clearTimeout(killTimer);
    engine.stderr?.destroy();
    if (engine.connected) engine.disconnect();
    engine.unref();
  });
}
