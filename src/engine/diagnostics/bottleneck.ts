import { describeLoad, levelOf } from '../protocol/load.js';
import type { Bottleneck, Report, StageFigures } from '../protocol/report.js';
import { formatNumber, formatPercent } from '../util/format.js';
import { capitalized } from '../util/text.js';
import type { Evidence } from './evidence.js';
import {
  addsNothing,
  betterThan,
  type CurvePoint,
  completedPerS,
  curveOf,
  grows,
  kneeOf,
  refused,
  type Saturation,
  saturationOf,
} from './knee.js';
import { isRepresentative, limitOf, queuedShare } from './limits.js';
import type { StageEvidence } from './stage-evidence.js';
import type { Limit } from './verdict-rules.js';

/** The message points out a stage whose throughput is below this share of the saturation rate. */
const CLOSE_SHARE = 0.9;
const NOTABLY_REFUSED = 0.01;

type Limits = Map<StageFigures, Limit | null>;

/** What the stages show together. `representative` holds those whose own throughput deserves a verdict. */
interface Analysis {
  representative: { stage: StageFigures; seen: StageEvidence }[];
  curve: CurvePoint[];
  /** The curve is over rates that could outrun the server, so it has a saturation rate in place of a knee. */
  overRates: boolean;
  knee: CurvePoint | undefined;
  saturation: Saturation | undefined;
  /** The points past the knee or the saturation rate. */
  beyond: CurvePoint[];
}

export function withBottlenecks(stages: StageFigures[], evidence: Evidence): Pick<Report, 'stages' | 'bottleneck'> {
  const analysis = analyse(stages, evidence);
  const { representative, curve, overRates, knee, saturation, beyond } = analysis;
  const limits = limitsOf(analysis, evidence);
  const several = new Set(stages.map(({ load }) => describeLoad(load))).size > 1;
  const overall = (): Report['bottleneck'] => {
    if (!several) return sentence(commonLimit(stages, limits));
    if (evidence.ramps && overRates) return firstLimit(limits);
    if (saturation) return atSaturation(saturation, limits, evidence.capabilities.noun);
    return knee ? atKnee(knee, curve, beyond, limits) : withoutKnee(stages, curve, limits);
  };
  // Outside a sweep, jobs are work to be done and not a load, so the only limit worth naming is a busy GPU.
  const isBatch = evidence.capabilities.processPerSample && !evidence.stepped;
  if (isBatch) for (const [stage, limit] of limits) if (limit?.kind !== 'gpu') limits.set(stage, null);
  const hostNotes = new Map(
    representative.map(({ stage, seen }) => [stage, isBatch ? null : seen.hostCpu.describeSaturation()]),
  );
  const [heaviest] = [...hostNotes.keys()].sort(heavierFirst);
  const place = several && heaviest ? `at ${describeLoad(heaviest.load)}, ` : '';
  return {
    stages: stages.map((stage) => ({
      ...stage,
      bottleneck: withHostCpu(sentence(limits.get(stage)), hostNotes.get(stage)),
    })),
    bottleneck: isBatch && several ? null : withHostCpu(overall(), heaviest && hostNotes.get(heaviest), place),
  };
}

function analyse(stages: StageFigures[], evidence: Evidence): Analysis {
  const measured = stages.flatMap((stage) => {
    const seen = evidence.stage(stage.stage);
    // A rate that is partly refused still shows the capacity.
    const excused = stage.load.mode === 'rate' ? refused(stage) : 0;
    return seen && isRepresentative(stage, seen, excused) ? [{ stage, seen }] : [];
  });
  const representative = measured.filter(({ stage, seen }) => isRepresentative(stage, seen));
  const onCurve = measured.map(({ stage }) => stage);
  const curve = curveOf(onCurve, evidence.capabilities.noun);
  // A later turn is sent only after a reply, so conversations never outrun their server, and show a knee instead.
  const overRates = curve[0]?.stage.load.mode === 'rate' && measured.every(({ seen }) => seen.samplesPerArrival === 1);
  const knee = overRates ? undefined : kneeOf(curve, stages);
  const saturation = overRates ? saturationOf(curve, stages, evidence) : undefined;
  const beyond = saturation?.beyond ?? curve.filter(({ level }) => knee !== undefined && level > knee.level);
  return { representative, curve, overRates, knee, saturation, beyond };
}

function limitsOf({ representative, curve, knee, beyond }: Analysis, evidence: Evidence): Limits {
  const limits: Limits = new Map();
  for (const { stage, seen } of representative) {
    const plateau = curve.length > 1 && beyond.some((point) => point.stage === stage);
    const roomAbove = plateau || stage === knee?.stage || queuedShare(seen) > 0 ? null : belowCapacity(stage, curve);
    limits.set(stage, roomAbove ?? limitOf(stage, seen, evidence, plateau));
  }
  return limits;
}

/** Of two stages at one load, the longer comes first. */
function heavierFirst(a: StageFigures, b: StageFigures): number {
  return (levelOf(b.load)?.value ?? 0) - (levelOf(a.load)?.value ?? 0) || b.duration_s - a.duration_s;
}

/** A saturated CPU can go with any cause, and is the verdict only if there is no other. */
function withHostCpu<Found extends Report['bottleneck']>(
  found: Found,
  note: string | null | undefined,
  place = '',
): Found | Bottleneck {
  if (!note) return found;
  const message = [found?.message, capitalized(place + note)].filter(Boolean).join(' ');
  return { kind: found?.kind ?? 'host_cpu', message };
}

function sentence(limit: Limit | null | undefined, prefix = ''): Bottleneck | null {
  return limit ? { kind: limit.kind, message: capitalized(prefix + limit.reason) } : null;
}

function belowCapacity(stage: StageFigures, curve: CurvePoint[]): Limit | null {
  const index = curve.findIndex((point) => point.stage === stage);
  const [own, next] = index < 0 ? [] : curve.slice(index);
  if (stage.load.mode !== 'concurrency' || !own || !next || !grows(own, next)) return null;
  return {
    kind: 'too_little_load',
    reason: `the load was too low to find a limit: ${gave(own)}, and ${gave(next)}. Try a higher load.`,
  };
}

/** A ramp's short stages cannot tell the saturation rate, so it names the load at which a limit first showed. */
function firstLimit(limits: Limits): Bottleneck | null {
  const [stage, limit] = [...limits].find(([, each]) => each && each.kind !== 'too_little_load') ?? [];
  return stage ? sentence(limit, `At ${describeLoad(stage.load)}, `) : null;
}

/** Returns the limit of the longest stage, unless another stage disagrees. */
function commonLimit(stages: StageFigures[], limits: Limits): Limit | null {
  const [longest, ...others] = stages.toSorted((a, b) => b.duration_s - a.duration_s).map((each) => limits.get(each));
  return longest && others.every((other) => !other || other.kind === longest.kind) ? longest : null;
}

function atKnee(knee: CurvePoint, curve: CurvePoint[], beyond: CurvePoint[], limits: Limits): Report['bottleneck'] {
  const at = knee === curve[0] && knee.level > 1 ? 'at or below' : 'at';
  const place = `The knee is ${at} ${describeLoad(knee.stage.load)}, with ${formatNumber(knee.throughput)} ${knee.unit}`;
  const better = betterThan(
    knee,
    beyond.map(({ stage }) => stage),
  );
  return pastKnee(
    beyond,
    limits,
    (past) => `${place}; ${gave(past)} at ${formatNumber(past.latencyMs / knee.latencyMs)} times the latency`,
    better
      ? ` The throughput is noisy: ${gave(better)}, although the server's slots were already full at the knee. Run longer stages.`
      : '',
  );
}

function atSaturation(
  { perS, deliveredPerS, below, beyond }: Saturation,
  limits: Limits,
  noun: string,
): Report['bottleneck'] {
  const rates = below ? `between the rates ${below.level} and` : 'below the rate';
  const place = `Throughput saturates at about ${formatNumber(perS)} ${noun}s/s, ${rates} ${beyond[0].level}`;
  const describe = ({ stage }: CurvePoint): string => {
    const fate =
      refused(stage) >= NOTABLY_REFUSED * stage.samples.issued
        ? `had ${formatPercent((100 * refused(stage)) / stage.samples.issued)} of its ${noun}s refused`
        : 'fell behind';
    const fell = completedPerS(stage) < CLOSE_SHARE * perS;
    const delivered = fell ? ` and delivered only ${formatNumber(stage.throughput.samples_per_s ?? 0)} ${noun}s/s` : '';
    return `${place}; ${describeLoad(stage.load)} ${fate}${delivered}`;
  };
  const caveat = ` This is an estimate from short stages, of which none averaged more than ${formatNumber(deliveredPerS)} ${noun}s/s. Run longer stages.`;
  return pastKnee(beyond, limits, describe, deliveredPerS < CLOSE_SHARE * perS ? caveat : '');
}

/** Describes the highest load that shows the first cause past the knee, or the knee alone if no cause shows. */
function pastKnee(
  beyond: CurvePoint[],
  limits: Limits,
  describe: (past: CurvePoint) => string,
  caveat: string,
): Report['bottleneck'] {
  const kindAt = ({ stage }: CurvePoint): Limit['kind'] | undefined => limits.get(stage)?.kind;
  const kind = beyond.map(kindAt).find((each) => each !== undefined && each !== 'too_little_load');
  const past = beyond.findLast((point) => kind === undefined || kindAt(point) === kind);
  if (past === undefined) return null;
  const cause = kind ? sentence(limits.get(past.stage), `${describe(past)}. At that load, `) : null;
  return {
    kind: cause?.kind ?? null,
    message: (cause?.message ?? `${describe(past)}. ${withoutCause(past)}`) + caveat,
  };
}

function withoutCause({ stage }: CurvePoint): string {
  const advice = 'More load only adds latency, so add workers to serve more.';
  return stage.servers.length > 0
    ? advice
    : `${advice} If the server can publish its metrics, turn them on to find the cause.`;
}

function withoutKnee(stages: StageFigures[], curve: CurvePoint[], limits: Limits): Bottleneck | null {
  const [below, top] = curve.slice(-2);
  if (below === undefined || top === undefined) return null;
  // Failures at a higher load may be the knee.
  if (stages.some(({ load, samples }) => samples.failed > 0 && (levelOf(load)?.value ?? 0) > top.level)) return null;
  const limit = limits.get(top.stage);
  const load = describeLoad(top.stage.load);
  // If throughput has stopped growing, there may be a knee that the evidence was too weak to place.
  const stillGrows = !addsNothing(below, top) && betterThan(top, stages) === undefined;
  if (limit) return sentence(limit, `${stillGrows ? 'No knee was found. ' : ''}At ${load}, `);
  // The top load may be just enough. It was too low only if throughput grew nearly in step with it.
  const inStep = stillGrows && grows(below, top) && top.latencyMs < 1.1 * below.latencyMs;
  const message = `The load was too low to find a knee: ${gave(below)}, and ${gave(top)} at about the same latency. Try higher loads.`;
  return inStep ? { kind: 'too_little_load', message } : null;
}

function gave({ stage, throughput, unit }: Pick<CurvePoint, 'stage' | 'throughput' | 'unit'>): string {
  return `${describeLoad(stage.load)} gave ${formatNumber(throughput)} ${unit}`;
}
