import { CAPABILITIES } from '../../../../engine/protocol/capabilities.js';
import { type Load, levelOf } from '../../../../engine/protocol/load.js';
import type { StagePoint } from '../../../../engine/protocol/snapshot.js';
import { rateUnit } from '../../../../engine/util/rate-unit.js';
import { stagesOf, stageUnderWay } from '../../../state/stages.js';
import { sloTimings, type Timing } from '../../../state/timings.js';
import type { LoadedView } from '../../../state/view.js';
import type { Style } from '../../../text/style.js';

/** Each has a shape of its own, also in ASCII. */
export const SIGNS = {
  now: { glyph: '○', style: 'accent', word: 'now' },
  met: { glyph: '✓', style: 'good', word: 'met' },
  missed: { glyph: '✕', style: 'bad', word: 'missed' },
  ended: { glyph: '●', style: 'bold', word: '' },
} as const satisfies Record<string, { glyph: string; style: Style; word: string }>;

/** The two figures that the curve draws, and the table leads with. */
interface Axes {
  unit: string;
  throughput(stage: StagePoint): number | null;
  timing: Timing;
  percentile: 'p50' | 'p99';
}

/** With an SLO, the latency is the tail of what it first bounds, since that decides the verdict. */
export function axesOf(view: LoadedView): Axes {
  const { slo, target } = view.snapshot;
  const stages = stagesOf(view);
  const known = (key: Timing): boolean => stages.some((stage) => (stage[key]?.p50 ?? null) !== null);
  const [bounded] = sloTimings(view.snapshot);
  const timing = bounded && (known(bounded) || !known('latency_ms')) ? bounded : 'latency_ms';
  const latency = { timing, percentile: slo === null ? 'p50' : 'p99' } as const;
  const measured = stages.filter(({ completed }) => completed > 0);
  if (!CAPABILITIES[target].processPerSample && measured.every((stage) => stage.output_tokens_per_s !== null))
    return { ...latency, unit: 'tok/s', throughput: (stage) => stage.output_tokens_per_s };
  const fastest = Math.max(0, ...stages.map(({ samples_per_s }) => samples_per_s ?? 0));
  const { scale, unit } = rateUnit(fastest);
  return { ...latency, unit: `done/${unit}`, throughput: ({ samples_per_s: rate }) => rate && rate * scale };
}

export function signOf(view: LoadedView, stage: StagePoint): (typeof SIGNS)[keyof typeof SIGNS] {
  if (stage === stageUnderWay(view)) return SIGNS.now;
  return stage.met === null ? SIGNS.ended : stage.met ? SIGNS.met : SIGNS.missed;
}

/** "16" for a concurrency, "40/s" for a rate. */
export function loadLabel(load: Load): string {
  const level = levelOf(load);
  return level === null ? load.mode : `${level.value}${level.knob === 'rate' ? '/s' : ''}`;
}
