export type Load =
  | { mode: 'concurrency'; concurrency: number }
  | { mode: 'rate'; rate: number; arrival: 'poisson' | 'constant'; concurrency: number | null }
  | { mode: 'rate'; rate: number; arrival: 'gamma'; burstiness: number; concurrency: number | null }
  | { mode: 'replay'; speed: number; concurrency: number | null }
  /** A job starts whenever there are GPUs for it. */
  | { mode: 'gpu-pool'; concurrency: number | null }
  /** `schedule` is one that a program brought through the library. */
  | { mode: 'burst' | 'schedule'; concurrency: number | null };

export function describeLoad(load: Load): string {
  if (load.mode === 'concurrency') return `concurrency ${load.concurrency}`;
  const speed = load.mode === 'replay' && load.speed !== 1 ? ` ×${load.speed}` : '';
  const name = load.mode === 'gpu-pool' ? 'as GPUs come free' : load.mode + speed;
  const pattern = load.mode === 'rate' ? `${load.arrival} ${load.rate}/s` : name;
  return load.concurrency === null ? pattern : `${pattern}, ${load.concurrency} at most`;
}

/** Stages with the same key measure the same thing: one load on one configuration. */
export function settingOf({ load, config }: { load: Load; config?: number | null }): string {
  return `${config} ${describeLoad(load)}`;
}

export type LoadKnob = 'concurrency' | 'rate';

export interface Sweep {
  knob: LoadKnob;
  levels: number[];
  stop_on_miss?: boolean;
}

export interface Search {
  knob: LoadKnob;
  low: number;
  high: number;
  /** A short step can pass at a rate that a long one would not, so the result must hold for a long step. */
  confirm?: boolean;
}

/** A ramp is one step, whose load rises without a break. It is cut into stages so that each part can be judged. */
export interface Ramp {
  knob: LoadKnob;
  from: number;
  to: number;
  duration_ms: number;
  stop_on_miss?: boolean;
}

export type Steps = Sweep | Search | Ramp;

export function isSearch(steps: Steps | null): steps is Search {
  return steps !== null && 'high' in steps;
}

export function isRamp(steps: Steps | null): steps is Ramp {
  return steps !== null && 'from' in steps;
}

/** "concurrency 1, 2, 4", "search of rate 1..200". */
export function describeSteps(steps: Steps): string {
  if (isSearch(steps)) return `search of ${steps.knob} ${steps.low}..${steps.high}`;
  const levels = isRamp(steps)
    ? `ramp of ${steps.knob} ${steps.from}..${steps.to}`
    : `${steps.knob} ${steps.levels.join(', ')}`;
  return steps.stop_on_miss ? `${levels}, until the SLO is missed` : levels;
}

export interface Step {
  level: number;
  long?: boolean;
}

/** A step that has run to its end, or was skipped. */
export interface StepResult extends Step {
  /** Its last stage. */
  stage: number;
  /** This is `null` without an SLO. */
  met: boolean | null;
  /** A skipped step steers a search, but is run again before it may be part of the result. */
  skipped?: boolean;
}

/** In a closed loop, a sample is due whenever there is room for it. */
export function isClosedLoop({ mode }: Load): boolean {
  return mode === 'concurrency' || mode === 'gpu-pool';
}

export function loadAt(load: Load, level: number): Load {
  return load.mode === 'rate' ? { ...load, rate: level } : { mode: 'concurrency', concurrency: level };
}

/** Returns the part of a load that can be raised or lowered, if it has one. */
export function levelOf(load: Load): { knob: LoadKnob; value: number } | null {
  if (load.mode === 'rate') return { knob: 'rate', value: load.rate };
  return load.mode === 'concurrency' ? { knob: 'concurrency', value: load.concurrency } : null;
}
