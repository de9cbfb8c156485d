import { withoutCurrentValues } from '../protocol/gpus.js';
import type { Snapshot } from '../protocol/snapshot.js';
import type { Conclusion } from '../session/session-state.js';
import { exitCodeOf, finalCounts } from '../store/final-snapshot.js';
import { orFail } from '../util/deadline.js';
import { messageOf } from '../util/errors.js';
import type { Assembly, EngineParts } from './assembly.js';

/** How long the target may take to close. */
const CLOSE_LIMIT_MS = 30_000;

/** What ending a session needs of its engine. */
interface EndingEngine {
  readonly parts: EngineParts;
  readonly assembly: Assembly;
  readonly fault: string | null;
  snapshot(): Snapshot;
  fail(message: string): void;
}

/** Closes the parts of a session that has concluded, writes its report, and resolves with its last snapshot. */
export async function endSession(engine: EndingEngine, conclusion: Conclusion): Promise<Snapshot> {
  const { plan, dataset, hosts } = engine.parts;
  const { session, telemetry, files, counter, monitor, hooks } = engine.assembly;
  const closing = orFail(CLOSE_LIMIT_MS, session.parts.target.close()).catch((error: unknown) =>
    engine.fail(`The target failed to close: ${messageOf(error)}`),
  );
  await Promise.all([closing, hosts.close(), telemetry.close()]);
  await files.prepareEnd();
  await counter.finish(conclusion.outcome);
  dataset.close();
  monitor.finish();
  const reportFault = await files.conclude(conclusion);
  if (reportFault !== null) engine.fail(reportFault);
  const failure = conclusion.failure ?? engine.fault;
  const outcome = failure === null ? conclusion.outcome : 'failed';
  const last: Snapshot = { ...engine.snapshot(), state: outcome, engine_pid: null, failure };
  last.gpus = last.gpus.map(withoutCurrentValues);
  // A sample that was waiting for another attempt stays as its last one ended.
  if (files.report !== null) last.samples = finalCounts(files.report, last.samples.planned);
  last.exit_code = exitCodeOf(last, plan.patience.max_error_rate, files.report);
  await files.writeLast(last, hooks.areGiven);
  return last;
}
