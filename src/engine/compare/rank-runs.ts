import { type Contender, figureBehind, withRanks } from '../metrics/ranking.js';
import { FIGURE_KEYS, higherIsBetter, type RankMetric } from '../protocol/figure-keys.js';
import { type Best, figureValue, type Warning } from '../protocol/report.js';
import { bestOf } from '../report/winner.js';
import { UsageError } from '../util/errors.js';
import { rankTitle } from '../wording/config.js';
import { haveSameSlo, sideOf } from './compare-runs.js';
import type { RankedSession, Ranking } from './comparison.js';
import { knowsSetting, varyingSettings } from './differences.js';
import { winnerOf } from './grids.js';
import type { ComparedRun } from './run.js';
import { loadName } from './stages.js';
import { type Standing, standingOf, workerCount } from './standing.js';
import { listWarnings } from './warnings.js';

/** Ranks sessions as a grid ranks its configurations. The first is the baseline, and a grid counts as its winner. */
export function rankRuns(all: ComparedRun[], wanted?: RankMetric): Ranking {
  const runs = all.map(winnerOf);
  const sameSlo = haveSameSlo(runs);
  const metric = wanted ?? (sameSlo && runs[0]?.report.slo ? 'goodput_per_s' : 'samples_per_s');
  const counts = runs.map(workerCount);
  const assumedWorkers = counts.find((count) => count !== null) ?? 1;
  const standings = runs.map((run) => standingOf(run, metric, assumedWorkers));
  if (wanted !== undefined) checkMetric(wanted, sameSlo, standings);
  const unranked = runs.map((run, at) => asContender(run, at, standings[at] ?? null, sameSlo));
  const configs = withRanks(unranked, metric);
  const bestAmong = (some: Contender[]): Best | null =>
    bestOf(withRanks(some, metric), metric, (at) => standings[at]?.level.estimates(true).get(figureBehind(metric)));
  const settings = varyingSettings(runs);
  const sessions = runs.map((run, at): RankedSession => {
    const standing = standings[at] ?? null;
    const [baseline, own] = [configs[0], configs[at]];
    const lead = at > 0 && baseline?.rank && own?.rank ? bestAmong([baseline, own]) : null;
    const verdict = lead?.config === at ? 'better' : 'worse';
    return {
      ...sideOf(run),
      rank: own?.rank ?? null,
      settings: settings
        .filter(({ setting }) => knowsSetting(run, setting))
        .map(({ setting, values, words = values }) => ({ setting, value: words[at] ?? null })),
      result: standing?.result ?? null,
      figures: standing
        ? Object.fromEntries(FIGURE_KEYS.map((figure) => [figure, figureValue(standing.level.figures, figure)]))
        : {},
      change: at === 0 ? null : changeBetween(standings[0]?.result.value, standing?.result.value, metric),
      verdict: at === 0 ? 'baseline' : lead === null ? 'not_comparable' : lead.clear ? verdict : 'no_clear_change',
    };
  });
  const best = bestAmong(configs);
  return {
    ranked_by: metric,
    sessions,
    best: best && { session: best.config, runner_up: best.runner_up, lead: best.lead, clear: best.clear },
    warnings: warningsOf(sessions, metric, sameSlo, counts.includes(null) ? assumedWorkers : null),
  };
}

function checkMetric(metric: RankMetric, sameSlo: boolean, standings: (Standing | null)[]): void {
  const refuse = (problem: string): UsageError => new UsageError(`${problem}\nGive --rank another metric.`);
  if (metric === 'goodput_per_s' && !sameSlo)
    throw refuse('Goodput can rank only sessions that ran with the same --slo.');
  if (standings.some((each) => each !== null && each.result.value !== null)) return;
  const flag = metric === 'cost' ? '--gpu-price' : metric === 'goodput_per_s' && '--slo';
  throw refuse(`No session measured ${rankTitle(metric, 'GPU')}${flag ? `, which needs a run with ${flag}` : ''}.`);
}

/** A session's place in the list serves as the number of its configuration and of its stage. */
function asContender({ report }: ComparedRun, at: number, standing: Standing | null, sameSlo: boolean): Contender {
  return {
    config: at,
    outcome: report.outcome === 'completed' || report.outcome === 'stopped' ? 'completed' : 'unfinished',
    // Meeting an easier SLO must not put a session ahead.
    result: standing && { ...standing.result, stage: at, met: sameSlo ? standing.result.met : null },
    rank: null,
  };
}

function changeBetween(from: number | null = null, to: number | null = null, metric: RankMetric): number | null {
  if (from === null || to === null) return null;
  if (metric === 'error_rate') return to - from;
  return from > 0 ? to / from - 1 : null;
}

function warningsOf(
  sessions: RankedSession[],
  metric: RankMetric,
  sameSlo: boolean,
  assumedWorkers: number | null,
): Warning[] {
  const results = sessions.flatMap(({ result }) => result ?? []);
  const varies = (values: unknown[]): boolean => new Set(values).size > 1;
  // The load that a search found is its result, so searches are expected to differ in it.
  const searched = sessions.every(({ max_load }) => max_load !== null);
  const perUnit = metric === 'cost' || (metric !== 'tokens_per_user' && higherIsBetter(metric));
  const hardware = results.map(({ efficiency }) => efficiency);
  return listWarnings({
    slos_differ:
      !sameSlo &&
      'The SLOs differ, so the ranking ignores goodput and whether a session met its SLO. To rank by them, run all sessions with the same --slo.',
    loads_differ:
      !searched &&
      varies(results.map(({ load }) => loadName(load))) &&
      'The sessions are ranked at different loads, which alone moves throughput and timings. Run them all at the same load, or each with --find-max.',
    units_differ:
      perUnit &&
      varies(hardware.map(({ per }) => per)) &&
      'Some sessions have no known GPU, so each of their workers counts as one GPU. Run them with --gpus, or give --rank a timing.',
    workers_assumed:
      perUnit &&
      assumedWorkers !== null &&
      `A session does not record its number of workers, so it is taken to have ${assumedWorkers}. Compare its whole folder for the real number.`,
    prices_differ:
      metric === 'cost' &&
      varies(hardware.map(({ gpu_price }) => gpu_price)) &&
      'The sessions differ in --gpu-price, which alone moves the cost. If they ran on the same hardware, use --rank output-tokens instead.',
  });
}
