import {
  type Comparison,
  type Ranking,
  type StageComparison,
  sessionName,
} from '../../../../engine/compare/comparison.js';
import { nounOf } from '../../../../engine/protocol/report.js';
import { list } from '../../../../engine/util/markdown.js';
import { COLUMNS, changeCells } from './cells.js';
import { code, configQuoter, markdownTable, titled } from './markup.js';
import { rankingMarkdown } from './ranking-markdown.js';
import { conclusion, gateLines, noSettings, passedOnWarnings, sessionState, shownSetting, stageTitle } from './text.js';

/** Formats a comparison for a pull request. Users' text stays out of tables, where renderers disagree about `|`. */
export function comparisonMarkdown(comparison: Comparison, ranking?: Ranking): string {
  const { a, b, settings, stages, warnings } = comparison;
  const quoted = configQuoter(comparison);
  const [verdict, ...reasons] = gateLines(comparison).map(quoted);
  return [
    '### benchtop compare',
    list(
      Object.entries({ A: a, B: b }).map(([name, side]) => `${name}: ${code(sessionName(side))} ${sessionState(side)}`),
    ),
    ranking ? rankingMarkdown(ranking) : '',
    conclusion(comparison).join('\n'),
    titled(verdict, list(reasons)),
    settings.length === 0
      ? noSettings(comparison)
      : titled(
          'Settings that differ',
          list(settings.map(shownSetting).map((each) => `${each.setting}: ${code(each.a)} → ${code(each.b)}`)),
        ),
    ...stages.map((stage) => titled(quoted(stageTitle(stage)), figureTable(stage, nounOf(a)))),
    warnings.length + a.warnings.length + b.warnings.length === 0
      ? ''
      : titled(
          'Warnings',
          list([
            ...warnings.map(({ message }) => quoted(message)),
            ...passedOnWarnings(comparison).map(([side, text]) => `${side}: ${code(text)}`),
          ]),
        ),
  ]
    .filter((section) => section !== '')
    .join('\n\n');
}

function figureTable({ figures }: StageComparison, noun: string): string {
  if (figures.length === 0) return '';
  const rows = figures.map((change) => changeCells(change, noun));
  return markdownTable([['metric', ...COLUMNS], ['---', '--:', '--:', '--:', '--:', '---'], ...rows]);
}
