import { describeLoad, levelOf } from '../protocol/load.js';
import type { Bottleneck, Report, StageFigures } from '../protocol/report.js';
import { formatNumber, formatPercent } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { addsNothing, betterThan, curveOf, grows, kneeOf, type Point } from './knee.js';
import { isSound, type Limit, limitOf, queuedShare } from './limits.js';
import { completedPerS, refused, type Saturation, saturationOf } from './saturation.js';

const NAMES: Record<Bottleneck['kind'], string> = {
  client: 'the client',
  server_queue: "the server's queue",
  kv_cache: 'the KV cache',
  gpu: 'the GPU',
  too_little_load: 'too little load',
};

/** A stage's throughput below this share of the saturation rate needs a word of explanation. */
const CLOSE_SHARE = 0.9;
const NOTABLY_REFUSED = 0.01;

/** Gives the session and each of its stages a verdict, where the evidence is clear. */
export function withBottlenecks(stages: StageFigures[], evidence: Evidence): Pick<Report, 'stages' | 'bottleneck'> {
  const measured = stages.flatMap((stage) => {
    const seen = evidence.stage(stage.stage);
    // A rate that is partly refused still shows the capacity.
    return seen && isSound(stage, seen, stage.load.mode === 'rate' ? refused(stage) : 0) ? [{ stage, seen }] : [];
  });
  const sound = measured.filter(({ stage, seen }) => isSound(stage, seen));
  const curve = curveOf(measured.map(({ stage }) => stage));
  const overRates = curve[0]?.stage.load.mode === 'rate';
  const knee = overRates ? undefined : kneeOf(curve, stages);
  const saturation = overRates ? saturationOf(curve, stages, evidence) : undefined;
  const beyond = saturation?.beyond ?? curve.filter(({ level }) => knee !== undefined && level > knee.level);
  const limits = new Map<StageFigures, Limit | null>();
  for (const { stage, seen } of sound) {
    const plateau = curve.length > 1 && beyond.some((point) => point.stage === stage);
    const roomAbove = plateau || stage === knee?.stage || queuedShare(seen) > 0 ? null : outgrown(stage, curve);
    limits.set(stage, roomAbove ?? limitOf(stage, seen, evidence, plateau));
  }
  const several = new Set(stages.map(({ load }) => describeLoad(load))).size > 1;
  const overall = (): Report['bottleneck'] => {
    if (!several) return sentence(agreed(stages, limits));
    if (saturation) return atSaturation(saturation, limits);
    return knee ? atKnee(knee, curve, beyond, limits) : withoutKnee(stages, curve, limits);
  };
  return {
    stages: stages.map((stage) => ({ ...stage, bottleneck: sentence(limits.get(stage)) })),
    bottleneck: overall(),
  };
}

type Limits = ReadonlyMap<StageFigures, Limit | null>;

function sentence(limit: Limit | null | undefined, start = 'Throughput was limited by'): Bottleneck | null {
  return limit ? { kind: limit.kind, message: `${start} ${NAMES[limit.kind]}: ${limit.because}.` } : null;
}

/** The next load up gave clearly more. */
function outgrown(stage: StageFigures, curve: Point[]): Limit | null {
  const index = curve.findIndex((point) => point.stage === stage);
  const [own, next] = index < 0 ? [] : curve.slice(index);
  if (stage.load.mode !== 'concurrency' || !own || !next || !grows(own, next)) return null;
  return { kind: 'too_little_load', because: `${gave(own)}, and ${gave(next)}` };
}

/** That of the longest stage, unless another stage at the same load says otherwise. */
function agreed(stages: StageFigures[], limits: Limits): Limit | null {
  const [longest, ...others] = stages.toSorted((a, b) => b.duration_s - a.duration_s).map((each) => limits.get(each));
  return longest && others.every((other) => !other || other.kind === longest.kind) ? longest : null;
}

function atKnee(knee: Point, curve: Point[], beyond: Point[], limits: Limits): Report['bottleneck'] {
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

function atSaturation({ perS, deliveredPerS, below, beyond }: Saturation, limits: Limits): Report['bottleneck'] {
  const rates = below ? `between the rates ${below.level} and` : 'below the rate';
  const place = `Throughput saturates at about ${formatNumber(perS)} samples/s, ${rates} ${beyond[0].level}`;
  const tell = ({ stage }: Point): string => {
    const fate =
      refused(stage) >= NOTABLY_REFUSED * stage.samples.issued
        ? `had ${formatPercent((100 * refused(stage)) / stage.samples.issued)} of its samples refused`
        : 'fell behind';
    const fell = completedPerS(stage) < CLOSE_SHARE * perS;
    const delivered = fell ? ` and delivered only ${formatNumber(stage.throughput.samples_per_s ?? 0)} samples/s` : '';
    return `${place}; ${describeLoad(stage.load)} ${fate}${delivered}`;
  };
  const caveat = ` This is an estimate from short stages, of which none averaged more than ${formatNumber(deliveredPerS)} samples/s. Run longer stages.`;
  return pastKnee(beyond, limits, tell, deliveredPerS < CLOSE_SHARE * perS ? caveat : '');
}

/** Tells of the highest load that shows the first cause past the knee. The knee is worth knowing without one too. */
function pastKnee(
  beyond: Point[],
  limits: Limits,
  tell: (past: Point) => string,
  caveat: string,
): Report['bottleneck'] {
  const kindAt = ({ stage }: Point): Limit['kind'] | undefined => limits.get(stage)?.kind;
  const kind = beyond.map(kindAt).find((each) => each !== undefined && each !== 'too_little_load');
  const past = beyond.findLast((point) => kind === undefined || kindAt(point) === kind);
  if (past === undefined) return null;
  const cause = kind ? sentence(limits.get(past.stage), `${tell(past)}, limited by`) : null;
  return { kind: cause?.kind ?? null, message: (cause?.message ?? `${tell(past)}.`) + caveat };
}

function withoutKnee(stages: StageFigures[], curve: Point[], limits: Limits): Bottleneck | null {
  const [below, top] = curve.slice(-2);
  if (below === undefined || top === undefined) return null;
  // Failures at a higher load may be the knee.
  if (stages.some(({ load, samples }) => samples.failed > 0 && (levelOf(load)?.value ?? 0) > top.level)) return null;
  const limit = limits.get(top.stage);
  const load = describeLoad(top.stage.load);
  // Where throughput has stopped growing, the evidence was too weak to place a knee, but one must not be denied.
  const stillGrows = !addsNothing(below, top) && betterThan(top, stages) === undefined;
  if (limit)
    return sentence(
      limit,
      stillGrows ? `No knee showed up to ${load}, which was limited by` : `At ${load}, throughput was limited by`,
    );
  // The top load may be just enough, so only growth that is nearly in step with the load says that it is not.
  const inStep = stillGrows && grows(below, top) && top.latencyMs < 1.1 * below.latencyMs;
  const message = `There was too little load to show a knee: ${gave(below)}, and ${gave(top)} with latency hardly higher.`;
  return inStep ? { kind: 'too_little_load', message } : null;
}

function gave({ stage, throughput, unit }: Pick<Point, 'stage' | 'throughput' | 'unit'>): string {
  return `${describeLoad(stage.load)} gave ${formatNumber(throughput)} ${unit}`;
}
