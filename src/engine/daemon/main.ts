// This is the engine process. It gets its settings from the command that started it, and then runs alone.
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import {
  type Continuation,
  type Launch,
  type LaunchNote,
  type LaunchResult,
  type Recovery,
  YOUNG_HEAP,
} from '../plan/launch.js';
import { CONTROL_SOCKET } from '../protocol/session-folder.js';
import { logCrash } from '../store/session-folder.js';
import { BenchtopError, EXIT, messageOf } from '../util/errors.js';
import { makeRuntimeDir, removeRuntimeDir } from '../util/runtime-dir.js';
import { ControlServer } from './control-server.js';
import type { Engine } from './engine.js';
import { logoutWarning } from './logout.js';
import { openEngine, reopenEngine } from './open-engine.js';
import { finishCancelled } from './rebuild-report.js';

let engine: Engine | null = null;
let recovering = false;

async function run(launch: Launch | Continuation): Promise<void> {
  const runtimeDir = makeRuntimeDir();
  process.on('exit', () => removeRuntimeDir(runtimeDir));
  const say = (note: string): void => void reportToLauncher({ note });
  engine = await ('folder' in launch ? reopenEngine(launch, runtimeDir, say) : openEngine(launch, runtimeDir, {}, say));
  const warning = logoutWarning(process.env.USER ?? '');
  if (warning !== null) engine.session.warn(warning);
  const server = new ControlServer(engine);
  await server.listen(join(runtimeDir, CONTROL_SOCKET)).catch(crash);
  await engine.start();
  const { folder, added: id } = engine.parts;
  const added = id === undefined ? undefined : { id, warnings: engine.session.warnings };
  // An `add` must not succeed unless its job is on disk.
  const error = added === undefined ? null : engine.fault;
  await reportToLauncher(error === null ? { folder, added } : { error, exit_code: EXIT.failed });
  await engine.finished;
  await server.close();
  if (!engine.diskIsStuck) return;
  // An ordinary exit would wait for the thread that is stuck on the disk.
  removeRuntimeDir(runtimeDir);
  process.kill(process.pid, 'SIGKILL');
}

async function recover({ cancelled: folder }: Recovery): Promise<void> {
  recovering = true;
  await finishCancelled(folder);
  await reportToLauncher({ folder });
}

function reportToLauncher(result: LaunchResult | LaunchNote): Promise<unknown> {
  return new Promise((resolve) => process.send?.(result, resolve));
}

/** Even an internal error ends in a report, with no worker left. */
function crash(error: unknown): void {
  const trace = error instanceof Error ? error.stack : String(error);
  if (engine === null) {
    console.error(trace);
    process.exit(EXIT.failed);
  }
  // If the session cannot end, it shows as interrupted, and the guardian ends the workers.
  setTimeout(() => process.exit(EXIT.failed), 60_000);
  try {
    const log = logCrash(engine.parts.folder, String(trace));
    engine.fail(
      `benchtop failed inside: ${messageOf(error)}\nPlease report this${log === null ? '.' : `, with ${log}`}`,
    );
  } catch {
    process.exit(EXIT.failed);
  }
}

// `preload.ts` has taken this flag back, and the threads that start from now on need it.
setFlagsFromString(YOUNG_HEAP);
process.stderr.on('error', () => undefined);
process.on('uncaughtException', crash);
process.on('SIGHUP', () => undefined);
for (const signal of ['SIGTERM', 'SIGINT']) {
  process.on(signal, () => (engine === null ? process.exit(EXIT.cancelled) : void engine.control({ verb: 'cancel' })));
}
// Before the session exists, the engine has no reason to outlive its launcher.
process.on('disconnect', () => engine === null && !recovering && process.exit(EXIT.cancelled));
process.once('message', (launch: Launch | Continuation | Recovery) => {
  void ('cancelled' in launch ? recover(launch) : run(launch))
    .catch((error: unknown) =>
      error instanceof BenchtopError
        ? reportToLauncher({ error: error.message, exit_code: error.exitCode, code: error.code })
        : Promise.reject(error),
    )
    .then(() => process.exit());
});
