import { type ChildProcess, spawn } from 'node:child_process';
import { ENGINE_TITLE, YOUNG_HEAP } from '../plan/launch.js';
import { entryPoint, packageFile } from '../util/package-files.js';

/** An engine that has no settings yet. Until it gets them, it changes nothing, and it ends when this process does. */
interface EngineProcess {
  child: ChildProcess;
  /** Resolves with how the engine ended, or with the error that kept it from starting. */
  closed: Promise<{ cause: string; stderr: string } | Error>;
}

let spare: EngineProcess | null = null;

/** Starts the next engine ahead of its settings, so that it loads while this process works them out. */
export function startSpareEngine(): void {
  spare ??= spawnEngine();
}

/** Ends the spare engine, unless it has been taken. */
export async function endSpareEngine(): Promise<void> {
  const unused = spare;
  spare = null;
  if (unused?.child.pid !== undefined) unused.child.kill('SIGKILL');
  await unused?.closed;
}

/** Returns the spare engine, or else a new one. */
export function takeEngine(): EngineProcess {
  const engine = spare ?? spawnEngine();
  spare = null;
  return engine;
}

function spawnEngine(): EngineProcess {
  const nodeFlags = [YOUNG_HEAP, '--require', packageFile('dist', 'engine-preload.cjs')];
  // This is not a `HelperProcess`: the engine needs no watchdog, and loading execa would delay `run` by about 70 ms.
  const child = spawn(process.execPath, [...nodeFlags, entryPoint('engine'), ENGINE_TITLE], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let stderr = '';
  child.stderr?.on('data', (chunk: Buffer) => {
    stderr += chunk;
  });
  const closed: EngineProcess['closed'] = new Promise((resolve) => {
    child
      .once('error', resolve)
      .once('close', (code, signal) => resolve({ cause: signal ?? `exit code ${code}`, stderr }));
  });
  return { child, closed };
}
