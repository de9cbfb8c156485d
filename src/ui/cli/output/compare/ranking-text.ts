import type { RankedSession, Ranking } from '../../../../engine/compare/comparison.js';
import { loadName } from '../../../../engine/compare/stages.js';
import { heldLoad } from '../../../../engine/metrics/ranking.js';
import { type FigureKey, figureName } from '../../../../engine/protocol/figure-keys.js';
import { nounOf } from '../../../../engine/protocol/report.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { describeParams, formatRankValue, rankTitle, unitName } from '../../../../engine/wording/config.js';
import { formatChange } from './cells.js';

/* The terminal's ranking and the Markdown's share this text. */

/** A narrow terminal leaves out the last of these first. */
const MAIN_FIGURES: FigureKey[] = ['ttft_ms.p50', 'tpot_ms.p50', 'latency_ms.p50', 'output_tokens_per_s', 'error_rate'];
const VERDICTS = { no_clear_change: 'not clear', not_comparable: UNKNOWN };

interface FigureColumn {
  title: string;
  cell(session: RankedSession): string;
}

export function inRankOrder({ sessions }: Ranking): RankedSession[] {
  return sessions.toSorted((a, b) => (a.rank ?? sessions.length + 1) - (b.rank ?? sessions.length + 1));
}

export function rankingTitle(ranking: Ranking): string {
  const [load, another] = loadsOf(ranking);
  return `Ranked by ${metricTitle(ranking)}${load && !another ? `, at ${load}` : ''}`;
}

/** Returns the columns of the ranked metric, of its change and of the verdict. */
export function rankColumns(ranking: Ranking): FigureColumn[] {
  const { ranked_by: metric } = ranking;
  return [
    {
      title: metric === 'cost' ? metric : metricTitle(ranking).replace(/^.* (?=per )/, ''),
      cell: ({ result }) => formatRankValue(metric, result?.value ?? null),
    },
    {
      title: 'change',
      cell: ({ change, verdict }) => (verdict === 'baseline' ? '' : formatChange(change, metric === 'error_rate')),
    },
    {
      title: 'verdict',
      cell: ({ verdict }) =>
        verdict === 'no_clear_change' || verdict === 'not_comparable' ? VERDICTS[verdict] : verdict,
    },
  ];
}

/** Returns a column for each main metric that some session has. */
export function figureColumns({ sessions, ranked_by }: Ranking): FigureColumn[] {
  return MAIN_FIGURES.filter((key) => key !== ranked_by && sessions.some(({ figures }) => figures[key])).map((key) => ({
    title: key === 'output_tokens_per_s' ? 'tok/s' : figureName(key, ''),
    cell: ({ figures }) => formatRankValue(key, figures[key] ?? null),
  }));
}

/**
 * Lists what sets a session apart: its state, the words of its command, its load, and its other settings. A setting
 * that it shares with the baseline is listed only for the baseline.
 */
export function whatDiffers(session: RankedSession, ranking: Ranking): string {
  const { outcome, result, winner, settings } = session;
  const hasLoad = result !== null && loadsOf(ranking).length > 1;
  const command = settings.find(({ setting }) => setting === 'command')?.value;
  const [baseline] = ranking.sessions;
  const others = settings.flatMap(({ setting, value }) => {
    if (setting === 'command' || (setting === 'load' && result && value?.includes(loadName(result.load)))) return [];
    const before = session === baseline ? undefined : baseline?.settings.find((each) => each.setting === setting);
    if (value === (before?.value ?? null)) return [];
    return value === null ? `no ${setting}` : `${setting} ${value}`;
  });
  return [
    outcome !== 'completed' && outcome.toUpperCase(),
    result !== null && !heldLoad(result) && (result.met === null ? 'HAD FAILURES' : 'SLO MISSED'),
    winner && `grid winner ${describeParams(winner.params)}`,
    command,
    hasLoad && `at ${loadName(result.load)}`,
    ...others,
  ]
    .filter(Boolean)
    .join('; ');
}

function metricTitle({ ranked_by, sessions }: Ranking): string {
  const all = sessions.flatMap(({ result }) => result?.efficiency ?? []);
  const unit = unitName(all.find(({ per }) => per === 'gpu') ?? all[0]);
  const noun = nounOf(sessions.find(({ target }) => target !== undefined) ?? {});
  return rankTitle(ranked_by, unit).replace('request', noun);
}

function loadsOf({ sessions }: Ranking): string[] {
  return [...new Set(sessions.flatMap(({ result }) => (result ? loadName(result.load) : [])))];
}
