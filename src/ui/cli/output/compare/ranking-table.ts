import {
  type RankedComparison,
  type RankedSession,
  type Ranking,
  sessionName,
} from '../../../../engine/compare/comparison.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { outputWidth } from '../print.js';
import { type Column, figure, table } from '../table.js';
import { joinSections, sentences } from './layout.js';
import { rankedGate, rankingNotes, sessionWarnings } from './ranking-notes.js';
import { figureColumns, inRankOrder, rankColumns, rankingTitle, whatDiffers } from './ranking-text.js';
import { LONGEST_SETTING } from './text.js';

const MIN_NAME_WIDTH = 22;
const MIN_DIFFERENCE_WIDTH = 18;

/** Formats the comparison of three or more sessions for a terminal. */
export function rankedTable(ranked: RankedComparison, width: number = outputWidth()): string {
  const warnings = sessionWarnings(ranked, String).map((text) => `Warning for ${text}`);
  return joinSections([
    ...rankingSections(ranked.ranking, width),
    sentences(warnings, width),
    sentences(rankedGateLines(ranked), width),
  ]);
}

export function rankingSections(ranking: Ranking, width: number): string[][] {
  const differs = (session: RankedSession): string => whatDiffers(session, ranking);
  const columns: Column<RankedSession>[] = [
    figure('#', 0, ({ rank }) => String(rank ?? UNKNOWN)),
    { title: 'session', cell: sessionName, wrapTo: MIN_NAME_WIDTH },
    ...rankColumns(ranking).map(({ title, cell }) => ({ title, cell, right: title !== 'verdict' })),
    ...figureColumns(ranking).map(({ title, cell }, at) => figure(title, at + 1, cell)),
    ...(ranking.sessions.some(differs) ? [{ title: 'differs in', cell: differs, wrapTo: MIN_DIFFERENCE_WIDTH }] : []),
  ];
  return [
    [
      ...sentences([rankingTitle(ranking)], width),
      table(inRankOrder(ranking), columns, { width, maxCellLength: LONGEST_SETTING }),
    ],
    sentences(rankingNotes(ranking, String), width),
  ];
}

export function rankedGateLines(ranked: RankedComparison): string[] {
  const { title, parts } = rankedGate(ranked, String);
  const lines = parts.flatMap(([verdict = '', ...reasons]) => [verdict, ...reasons.map((reason) => `  ${reason}`)]);
  return title === undefined ? [] : [title, ...lines];
}
