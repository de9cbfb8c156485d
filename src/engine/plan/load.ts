import type { Load } from '../protocol/load.js';
import type { LengthPlan, Plan, TargetKind } from '../protocol/plan.js';
import { usesGpuPool } from './gpu-needs.js';
import { wantsGpus } from './gpus.js';
import { conflictError, noEffectError, OptionError } from './option-error.js';
import { type OptionName, POOL_FLAGS, type Settings } from './options.js';

const CONCURRENCY_PER_SERVER = 8;

const BURSTINESS = 0.5;

/** With a pool, the GPUs decide how many jobs run, and when. */
const NOT_WITH_POOL: OptionName[] = ['workers', 'share-gpus', 'rate', 'burst', 'replay', 'sweep', 'find-max', 'ramp'];
const MAX_OPEN_QUEUE_JOBS = 1_000_000;

const CONFLICTS: [OptionName, OptionName[]][] = [
  ['rate', ['burst']],
  ['replay', ['rate', 'burst', 'shuffle', 'repeat', 'min-duration', 'min-samples']],
  ['duration', ['min-duration', 'max-duration']],
  ['samples', ['min-duration', 'min-samples']],
  ['repeat', ['samples', 'duration', 'min-duration', 'min-samples']],
  ['output-tokens', ['max-tokens']],
  ['input-tokens', ['dataset']],
  ['prefix-tokens', ['dataset']],
  ['gpus-per-job', ['gpus-per-worker']],
  ...POOL_FLAGS.map((name): [OptionName, OptionName[]] => [name, NOT_WITH_POOL]),
];

/** An option needs the one after it, or else one of the rest. */
const NEEDS: [OptionName, OptionName, ...OptionName[]][] = [
  ['arrival', 'rate'],
  ['image-size', 'images'],
  ['slo-attainment', 'slo'],
  ['stop-on-miss', 'sweep', 'ramp'],
  ['stop-on-miss', 'slo'],
  ['think-time', 'multi-turn', 'turns'],
  ['replay', 'dataset'],
  ['replay-speed', 'replay'],
  ['timestamp-unit', 'replay'],
  ['block-size', 'dataset'],
  ['column', 'dataset'],
  ['encoding', 'dataset', 'commands'],
  ['shuffle', 'dataset', 'grid', 'commands'],
];

/** Refuses options that contradict each other, or that would be ignored. */
export function checkCombination(settings: Settings): void {
  for (const [name, rivals] of CONFLICTS) {
    const rival = rivals.find((each) => settings[each]);
    if (settings[name] && rival) throw conflictError(name, rival);
  }
  for (const [name, ...needs] of NEEDS)
    if (settings[name] && !needs.some((each) => settings[each])) throw noEffectError(name, ...needs);
  const forGpus = (['gpus-per-worker', 'max-gpus'] as const).find((name) => settings[name]);
  if (forGpus && !wantsGpus(settings)) throw noEffectError(forGpus, 'gpus');
  if (settings.burstiness && settings.arrival !== 'gamma')
    throw new OptionError(
      ['burstiness', 'arrival'],
      '--burstiness has no effect without --arrival gamma. Add that, or leave it out.',
    );
  if (settings.burst && !settings.concurrency && !settings.samples && (settings.duration || settings['min-duration'])) {
    throw new OptionError(
      ['burst', 'samples'],
      '--burst issues everything at once, so it needs a fixed count. Give --samples instead of a duration.',
    );
  }
  if ((settings['min-duration'] ?? 0) > (settings['max-duration'] ?? Number.POSITIVE_INFINITY)) {
    throw new OptionError(
      ['min-duration', 'max-duration'],
      '--min-duration is longer than --max-duration. Change one of them.',
    );
  }
}

/** Returns the highest concurrency that the user asked for, if any. */
export function highestConcurrency({ sweep, 'find-max': search, ramp, concurrency }: Settings): number | null {
  const steps = sweep ?? search ?? ramp;
  if (steps?.knob !== 'concurrency') return concurrency ?? null;
  return 'high' in steps ? steps.high : Math.max(...steps.levels);
}

export function planLoad(settings: Settings, kind: TargetKind, workers: number, scheduled: boolean): Load {
  const { rate, arrival = 'poisson', concurrency = null } = settings;
  const most = highestConcurrency(settings);
  if (kind === 'torchserve' && (most ?? 0) > workers) {
    throw new OptionError(
      ['concurrency', 'workers'],
      `TorchServe's worker takes one request at a time, so --concurrency ${most} needs as many --workers.`,
    );
  }
  if (usesGpuPool(settings)) return { mode: 'gpu-pool', concurrency };
  if (scheduled) return { mode: 'schedule', concurrency };
  if (settings.replay) return { mode: 'replay', speed: settings['replay-speed'] ?? 1, concurrency };
  if (rate !== undefined) {
    const gaps = arrival === 'gamma' ? { arrival, burstiness: settings.burstiness ?? BURSTINESS } : { arrival };
    return { mode: 'rate', rate, ...gaps, concurrency };
  }
  if (settings.burst) return { mode: 'burst', concurrency };
  return {
    mode: 'concurrency',
    concurrency: concurrency ?? workers * (kind === 'openai' ? CONCURRENCY_PER_SERVER : 1),
  };
}

/** Jobs can be added to a session, and moved in its queue, if it runs a known number of them in any order. */
export function hasOpenQueue({ target, steps, load, length }: Plan): boolean {
  const isTimed = load.mode === 'replay' || load.mode === 'schedule';
  return target.kind === 'command' && steps === null && !isTimed && (length.samples ?? Infinity) <= MAX_OPEN_QUEUE_JOBS;
}

/** Neither a job nor a trace is run again to fill the time. */
export function planSinglePass(settings: Settings, rows: number): LengthPlan {
  const samples = Math.min(settings.samples ?? Number.POSITIVE_INFINITY, rows * (settings.repeat ?? 1));
  return {
    samples,
    min_duration_ms: null,
    max_duration_ms: planLength(settings, rows).max_duration_ms,
    min_samples: null,
  };
}

export function planLength(settings: Settings, rows: number): LengthPlan {
  const minDurationMs = settings['min-duration'] ?? settings.duration ?? null;
  const minSamples = settings['min-samples'] ?? null;
  const passes = minDurationMs === null && minSamples === null ? rows * (settings.repeat ?? 1) : null;
  return {
    samples: settings.samples ?? passes,
    min_duration_ms: minDurationMs,
    max_duration_ms: settings['max-duration'] ?? settings.duration ?? null,
    min_samples: minSamples,
  };
}

/** Applies a default to a limit, but keeps `null`, which means `none`. */
export function limitOr(given: number | null | undefined, fallbackMs: number | null): number | null {
  return given === undefined ? fallbackMs : given;
}
