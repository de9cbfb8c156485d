import type { Control } from '../protocol/control.js';
import { describeLoad, isRamp, type Load } from '../protocol/load.js';
import { BenchtopError, UsageError } from '../util/errors.js';
import type { Session } from './session.js';

export async function changeLoad(
  session: Session,
  { concurrency, rate }: Extract<Control, { verb: 'load' }>,
): Promise<string> {
  const { runner, parts, workers } = session;
  const current = runner.measured.stage.load;
  const valid =
    (concurrency === undefined || (Number.isSafeInteger(concurrency) && concurrency > 0)) &&
    (rate === undefined || (Number.isFinite(rate) && rate > 0));
  const load = valid ? wantedLoad(current, concurrency, rate) : null;
  if (load === null) throw new UsageError('Give a concurrency or a rate above 0: benchtop load --concurrency 16');
  if (current.mode === 'gpu-pool' && rate !== undefined)
    throw new BenchtopError(
      'These jobs start as GPUs come free, so they have no rate. To run fewer at once, give --concurrency.',
    );
  if (runner.searching) throw new BenchtopError('--find-max chooses the load. To end this step early: benchtop skip');
  if (session.grid || isRamp(parts.plan.steps))
    throw new BenchtopError(
      `${session.grid ? 'Every configuration of a grid must get the same load' : '--ramp sets the load'}, so it cannot be changed. To end this step early: benchtop skip`,
    );
  if (runner.measured.stage.schedule)
    throw new BenchtopError('A replay or a schedule sets its own times, so the load cannot be changed.');
  if (parts.target.capabilities.oneAtATime && (load.concurrency ?? 0) > workers.length)
    throw new BenchtopError(
      `TorchServe's worker takes one request at a time, so ${workers.length} is the highest concurrency.`,
    );
  await session.until(() => (session.loadStarted && !runner.warmingUp) || session.phase === 'ending');
  if (session.closing || runner.measured.exhausted)
    throw new BenchtopError('Nothing is left to send in this stage, so a new load would have no effect.');
  if (describeLoad(load) === describeLoad(runner.measured.stage.load))
    return `The load is ${describeLoad(load)} already.`;
  runner.changeLoad(load);
  session.advance();
  return `The load is now ${describeLoad(load)}, in stage ${runner.measured.stage.number}.`;
}

/** In a grid, a configuration is skipped as a whole if it has only one step, or has not begun to be measured. */
export async function skip(session: Session, wholeConfig = false): Promise<string> {
  const { runner, grid, parts } = session;
  const isMeasuring = session.loadStarted && !runner.warmingUp;
  if (grid && (wholeConfig || !isMeasuring || parts.plan.steps === null)) return grid.skip();
  if (wholeConfig) throw new BenchtopError('This session has no --grid of server configurations. Leave out --config.');
  if (runner.spec === null)
    throw new BenchtopError('There is no step of a --sweep or --find-max to skip. To end early: benchtop stop');
  if (!isMeasuring) throw new BenchtopError('The first step has not started yet.');
  const { stage } = runner.measured;
  const again = runner.skip() && runner.searching ? ' If the result depends on this step, it will be run again.' : '';
  return `Stage ${stage.number}, at ${describeLoad(stage.load)}, ends once the work in flight has finished.${again}`;
}

/** A new rate keeps the kind of arrivals and the cap that the old one had. */
function wantedLoad(current: Load, concurrency: number | undefined, rate: number | undefined): Load | null {
  if (current.mode === 'gpu-pool' && concurrency !== undefined) return { ...current, concurrency };
  if (rate === undefined) return concurrency === undefined ? null : { mode: 'concurrency', concurrency };
  if (current.mode === 'rate') return { ...current, rate, concurrency: concurrency ?? current.concurrency };
  return { mode: 'rate', rate, arrival: 'poisson', concurrency: concurrency ?? null };
}
