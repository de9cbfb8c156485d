import type { Comparison, Difference } from '../../../engine/compare/comparison.js';
import { nounOf } from '../../../engine/protocol/report.js';
import { UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { cellsOf, sliceCells, wrapWords } from '../../text/cells.js';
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
import { table } from './print.js';

const WIDTH = 100;

export function comparisonTable(comparison: Comparison): string {
  const { a, b, settings, stages, warnings } = comparison;
  const header = ['', ...COLUMNS];
  // One table for all stages keeps their columns in line.
  const [titles = '', ...rows] = table(
    [header, ...stages.flatMap(({ figures }) => figures.map((change) => changeCells(change, nounOf(a))))],
    1,
  ).split('\n');
  const sections = [
    Object.entries({ A: a, B: b }).map(([name, side]) => `${name}  ${oneLine(side.session)}  ${sessionState(side)}`),
    settings.length > 0 ? settingLines(settings) : [noSettings(comparison)],
    ...stages.map((stage) => {
      const own = rows.splice(0, stage.figures.length);
      return [stageTitle(stage), ...(own.length > 0 ? [titles, ...own] : [])];
    }),
    conclusion(comparison),
    [
      ...warnings.map(({ message }) => `Warning: ${message}`),
      ...passedOnWarnings(comparison).map(([side, text]) => `Warning in ${side}: ${text}`),
    ],
    gateLines(comparison),
  ];
  return sections
    .map((lines) => lines.flatMap(fitted).join('\n'))
    .filter((section) => section !== '')
    .join('\n\n');
}

/** Long values wrap within their own column. */
function settingLines(settings: Difference[]): string[] {
  const title = 'Settings that differ';
  const nameWidth = Math.max(title.length, ...settings.map(({ setting }) => setting.length));
  const width = Math.floor((WIDTH - nameWidth - 4) / 2);
  const rows = settings.flatMap(({ setting, a, b }) => {
    const [first = [], second = []] = [a, b].map((value) => wrapped(oneLine(value ?? UNKNOWN, LONGEST_SETTING), width));
    return Array.from({ length: Math.max(first.length, second.length) }, (_, line) => [
      line === 0 ? setting : '',
      first[line] ?? '',
      second[line] ?? '',
    ]);
  });
  return table([[title, 'A', 'B'], ...rows]).split('\n');
}

function fitted(line: string): string[] {
  if (cellsOf(line) <= WIDTH) return [line];
  return wrapped(line, WIDTH - 2).map((part, index) => (index === 0 ? part : `  ${part}`));
}

/** A word longer than a row, such as a path, is broken too. */
function wrapped(text: string, width: number): string[] {
  return wrapWords(text, width).flatMap((row) => {
    const parts: string[] = [];
    for (let start = 0; start < cellsOf(row); ) {
      const part = sliceCells(row, start, width);
      if (part === '') break;
      parts.push(part);
      start += cellsOf(part);
    }
    return parts;
  });
}
