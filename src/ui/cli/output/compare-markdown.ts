import type { Comparison, StageComparison } from '../../../engine/compare/comparison.js';
import type { FigureChange } from '../../../engine/protocol/figure-keys.js';
import { nounOf } from '../../../engine/protocol/report.js';
import { UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import {
  COLUMNS,
  changeCells,
  conclusion,
  gateLines,
  LONGEST_SETTING,
  noSettings,
  passedOnWarnings,
  sessionState,
  stageTitle,
} from './compare-text.js';

/** Formats a comparison for a pull request. Users' text stays out of tables, where renderers disagree about `|`. */
export function comparisonMarkdown(comparison: Comparison): string {
  const { a, b, settings, stages, warnings } = comparison;
  const [verdict, ...reasons] = gateLines(comparison);
  return [
    '### benchtop compare',
    list(Object.entries({ A: a, B: b }).map(([name, side]) => `${name}: ${code(side.session)} ${sessionState(side)}`)),
    conclusion(comparison).join('\n'),
    titled(verdict, list(reasons)),
    settings.length === 0
      ? noSettings(comparison)
      : titled(
          'Settings that differ',
          list(settings.map((each) => `${each.setting}: ${code(each.a)} → ${code(each.b)}`)),
        ),
    ...stages.map((stage) => titled(stageTitle(stage), figureTable(stage, nounOf(a)))),
    warnings.length + a.warnings.length + b.warnings.length === 0
      ? ''
      : titled(
          'Warnings',
          list([
            ...warnings.map(({ message }) => message),
            ...passedOnWarnings(comparison).map(([side, text]) => `${side}: ${code(text)}`),
          ]),
        ),
  ]
    .filter((section) => section !== '')
    .join('\n\n');
}

function figureTable({ figures }: StageComparison, noun: string): string {
  if (figures.length === 0) return '';
  const cells = (change: FigureChange): string[] =>
    changeCells(change, noun).map((cell) => (cell === 'better' || cell === 'worse' ? `**${cell}**` : cell));
  const rows = [['metric', ...COLUMNS], ['---', '--:', '--:', '--:', '--:', '---'], ...figures.map(cells)];
  return rows.map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function titled(title: string | undefined, body: string): string {
  return title === undefined ? '' : `**${title}**\n\n${body}`.trimEnd();
}

function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** A code span keeps text from becoming markup, a link or a mention. */
function code(text: string | null): string {
  const line = oneLine(text ?? '', LONGEST_SETTING);
  if (line === '') return UNKNOWN;
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, gap] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return fence + gap + line + gap + fence;
}
