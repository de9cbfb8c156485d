import { type RankedComparison, type Ranking, sessionName } from '../../../../engine/compare/comparison.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { list } from '../../../../engine/util/markdown.js';
import { code, codeInTable, configQuoter, markdownTable, titled } from './markup.js';
import { rankedGate, rankingNotes, sessionWarnings } from './ranking-notes.js';
import { figureColumns, inRankOrder, rankColumns, rankingTitle, whatDiffers } from './ranking-text.js';

/** Formats the comparison of three or more sessions for a pull request. */
export function rankedMarkdown(ranked: RankedComparison): string {
  const warnings = sessionWarnings(ranked, code, configQuoter);
  const { title, parts } = rankedGate(ranked, code, configQuoter);
  const verdicts = parts.map((lines) => lines.join('\n  - '));
  return [
    '### benchtop compare',
    rankingMarkdown(ranked.ranking),
    titled(title, list(verdicts)),
    warnings.length === 0 ? '' : titled('Warnings', list(warnings)),
  ]
    .filter((section) => section !== '')
    .join('\n\n');
}

export function rankingMarkdown(ranking: Ranking): string {
  const columns = [...rankColumns(ranking), ...figureColumns(ranking)];
  const table = markdownTable([
    ['#', 'session', ...columns.map(({ title }) => title), 'differs in'],
    ['--:', '---', ...columns.map(({ title }) => (title === 'verdict' ? '---' : '--:')), '---'],
    ...inRankOrder(ranking).map((session) => [
      String(session.rank ?? UNKNOWN),
      codeInTable(sessionName(session)),
      ...columns.map(({ cell }) => cell(session)),
      codeInTable(whatDiffers(session, ranking)),
    ]),
  ]);
  return titled(rankingTitle(ranking), [table, ...rankingNotes(ranking, code)].join('\n\n'));
}
