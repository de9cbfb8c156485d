import { sequenceOf } from '../load/steps.js';
import { figureBehind } from '../metrics/ranking.js';
import { API_TRAITS } from '../protocol/apis.js';
import type { RankMetric } from '../protocol/figure-keys.js';
import type { Steps } from '../protocol/load.js';
import type { TargetKind, TargetPlan } from '../protocol/plan.js';
import type { Slo } from '../protocol/slo.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

const ATTAINMENT = 0.99;
/** Search steps are timed, because at a high rate a fixed count would end before a queue could build up. */
const SEARCH_STEP_MS = 20_000;
const STEP_FLAGS = ['sweep', 'find-max', 'ramp'] as const;
const LENGTH_FLAGS = ['samples', 'duration', 'min-duration', 'max-duration', 'min-samples', 'repeat'] as const;

export function planSteps(settings: Settings): Steps | null {
  const [flag] = STEP_FLAGS.filter((name) => settings[name]);
  const given = flag && settings[flag];
  if (!given) return null;
  const rival = ([...STEP_FLAGS, 'rate', 'burst', 'replay', given.knob] as const).find(
    (name) => name !== flag && settings[name],
  );
  if (rival)
    throw new OptionError(
      [flag, rival],
      `--${flag} sets the load, so it does not go together with --${rival}. Leave out one of them.`,
    );
  const stopping = settings['stop-on-miss'] && { stop_on_miss: true };
  if ('levels' in given) return { ...given, ...stopping };
  if (flag === 'ramp')
    return { knob: given.knob, from: given.low, to: given.high, duration_ms: rampDuration(settings), ...stopping };
  if (!settings.slo)
    throw new OptionError(
      ['find-max', 'slo'],
      "--find-max needs to know what counts as holding the load. Add, for example: --slo 'ttft<500ms'",
    );
  return isTimedSearch(settings) && given.knob === 'rate' ? { ...given, confirm: true } : given;
}

export function withFirstStep(settings: Settings, steps: Steps | null): Settings {
  if (steps === null) return settings;
  const length = isTimedSearch(settings) ? { duration: SEARCH_STEP_MS } : {};
  return { ...settings, [steps.knob]: sequenceOf(steps).next([])?.level, ...length };
}

function rampDuration(settings: Settings): number {
  const rival = LENGTH_FLAGS.find((name) => name !== 'duration' && settings[name]);
  if (settings.duration !== undefined && rival === undefined) return settings.duration;
  throw new OptionError(
    ['ramp', rival ?? 'duration'],
    `--ramp raises the load over --duration. ${settings.duration ? `Leave out --${rival}.` : 'Add, for example: --duration 5m'}`,
  );
}

/** Whether this is a search whose step length the user left to benchtop. */
function isTimedSearch(settings: Settings): boolean {
  return settings['find-max'] !== undefined && !LENGTH_FLAGS.some((name) => settings[name]);
}

export function planSlo(settings: Settings, kind: TargetKind): Slo | null {
  const { slo: bounds, 'slo-attainment': attainment } = settings;
  if (bounds === undefined) return null;
  const streamed = bounds.find(({ figure }) => figure !== 'latency');
  if (streamed && (kind === 'command' || settings['no-stream'])) {
    throw new OptionError(
      kind === 'command' ? ['slo'] : ['no-stream', 'slo'],
      `${kind === 'command' ? 'Jobs' : 'Replies under --no-stream'} have no ${streamed.figure.toUpperCase()}, so --slo ${streamed.text} cannot be judged. Bound latency instead.`,
    );
  }
  const grouping = bounds.some(({ group }) => group) && { group_by: settings['group-by'] };
  return { bounds, attainment: attainment ?? ATTAINMENT, attainment_is_gate: attainment !== undefined, ...grouping };
}

/** Returns the metric that a grid of servers is ranked by, and refuses one that it could never have. */
export function planRank({ rank, slo, 'gpu-price': price }: Settings, target: TargetPlan): RankMetric {
  const refuse = (needs: string): OptionError =>
    new OptionError(['rank'], `This --rank needs ${needs}.\nAdd that, or rank by another metric.`);
  if (rank === undefined) return slo ? 'goodput_per_s' : 'samples_per_s';
  if (rank === 'goodput_per_s' && !slo) throw refuse('--slo');
  if (rank === 'cost' && price === undefined) throw refuse('--gpu-price');
  if (target.kind !== 'openai') return rank;
  if (/^(ttft|tpot|itl)/.test(figureBehind(rank)) && !target.stream)
    throw new OptionError(['rank'], 'This --rank needs replies that are streamed.\nRank by latency instead.');
  if (figureBehind(rank) === 'output_tokens_per_s' && !API_TRAITS[target.api].generates)
    throw new OptionError(
      ['rank'],
      'This API generates no tokens to rank by.\nWrite --rank input-tokens, which also ranks by cost.',
    );
  return rank;
}
