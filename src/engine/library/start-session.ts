import { join } from 'node:path';
import { ControlServer } from '../daemon/control-server.js';
import type { Engine } from '../daemon/engine.js';
import { openEngine } from '../daemon/open-engine.js';
import { CONTROL_FIELDS, type Control, checkControl } from '../protocol/control.js';
import type { Report } from '../protocol/report.js';
import { CONTROL_SOCKET } from '../protocol/session-folder.js';
import { publicStatus, type Status } from '../protocol/snapshot.js';
import { MAX_TIMER_MS } from '../util/deadline.js';
import { BenchtopError } from '../util/errors.js';
import { makeRuntimeDir, removeRuntimeDir } from '../util/runtime-dir.js';
import { ownParts } from './custom-parts.js';
import { readOptions } from './session-options.js';
import type { SessionOptions } from './types.js';
import { emitIgnored, warnOfUnknownOptions } from './unknown-options.js';

/** A session that runs in this process. The `benchtop` command can attach to it and steer it like any other. */
export interface RunningSession {
  readonly id: string;
  readonly folder: string;
  /** What `benchtop status --json` prints. */
  status(): Status;
  /** Sends a control, such as `{ verb: 'pause' }`, and resolves once it has taken effect. */
  control(control: Control): Promise<void>;
  /** Resolves with the report, whatever the outcome. It rejects only if none could be written. */
  wait(): Promise<Report>;
  /** Resolves with `null` instead if the session has not ended within `timeoutMs`. The session keeps running. */
  wait(timeoutMs: number): Promise<Report | null>;
}

/** Starts a session in this process. Bad flags or rows reject with a `BenchtopError`, before anything has started. */
export async function startSession(options: SessionOptions): Promise<RunningSession> {
  const { settings, own: ownOptions, warnings } = readOptions(options);
  const faults: string[] = [];
  let engine: Engine | null = null;
  const own = ownParts(ownOptions, settings, (message) => (engine ? engine.fail(message) : faults.push(message)));
  const runtimeDir = makeRuntimeDir();
  try {
    engine = await openEngine({ settings, label: null, simulated: false }, runtimeDir, own);
  } catch (error) {
    removeRuntimeDir(runtimeDir);
    throw error;
  }
  const server = new ControlServer(engine);
  await server
    .listen(join(runtimeDir, CONTROL_SOCKET))
    .catch((error: unknown) => faults.push(`Cannot open the control socket: ${error}`));
  for (const warning of warnings) engine.session.warn(warning);
  for (const fault of faults) engine.fail(fault);
  await engine.start();
  const closed = engine.finished.then(() => server.close()).then(() => removeRuntimeDir(runtimeDir));
  return handleOf(engine, closed);
}

function handleOf(engine: Engine, closed: Promise<void>): RunningSession {
  const report = async (): Promise<Report> => {
    await closed;
    if (engine.report === null) throw new BenchtopError(engine.snapshot().failure ?? 'The session left no report.');
    return engine.report;
  };
  function wait(): Promise<Report>;
  function wait(timeoutMs: number): Promise<Report | null>;
  function wait(timeoutMs: number = Number.POSITIVE_INFINITY): Promise<Report | null> {
    const isNumber = !Number.isNaN(Number(timeoutMs));
    if (!isNumber)
      emitIgnored('wait() returns at once, because its timeout is not a number of milliseconds, such as 30_000.');
    return new Promise((resolve, reject) => {
      const timer =
        timeoutMs > MAX_TIMER_MS ? undefined : setTimeout(resolve, isNumber ? Math.max(0, timeoutMs) : 0, null);
      void report()
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }
  return {
    id: engine.parts.id,
    folder: engine.parts.folder,
    status: () => publicStatus(engine.snapshot()),
    async control(control) {
      checkControl(control);
      const { verb, ...fields } = control;
      warnOfUnknownOptions(`The control "${verb}"`, fields, CONTROL_FIELDS[verb]);
      await engine.control(control);
    },
    wait,
  };
}
