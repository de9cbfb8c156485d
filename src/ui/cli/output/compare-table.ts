import type { Comparison, Difference } from '../../../engine/compare/comparison.js';
import { nounOf } from '../../../engine/protocol/report.js';
import { UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { cellsOf } from '../../text/cells.js';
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
import { outputWidth } from './print.js';
import { type Column, figure, labelled, table } from './table.js';
import { flowItems, wrapCell } from './wrap.js';

/** Sentences and settings wrap at this width, also in a wider terminal or a pipe. */
const TEXT_WIDTH = 100;
const MIN_SETTING_WIDTH = 16;
/** In a narrower terminal, the two values of a setting go under its name. */
const SIDE_BY_SIDE_WIDTH = 70;
const SETTINGS_TITLE = 'Settings that differ';
const RANKS: Record<string, number> = { A: 1, B: 1, interval: 2 };

const CHANGE_COLUMNS = [
  { cell: ([name = '']: string[]) => name },
  ...COLUMNS.map(
    (title, index): Column<string[]> => ({
      ...figure<string[]>(title, RANKS[title] ?? 0, (cells) => cells[index + 1] ?? ''),
      wrapTo: title === 'verdict' ? 15 : undefined,
    }),
  ),
];

export function comparisonTable(comparison: Comparison, width: number = outputWidth()): string {
  const { a, b, settings, stages, warnings } = comparison;
  const textWidth = Math.min(width, TEXT_WIDTH);
  const changes = stages.map(({ figures }) => figures.map((change) => changeCells(change, nounOf(a))));
  const lastTable = changes.findLastIndex((rows) => rows.length > 0);
  const changeTable = (rows: string[][], index: number): string =>
    table(rows, CHANGE_COLUMNS, { width, sizedFor: changes.flat(), ...(index < lastTable && { rest: null }) });
  const sentences = (lines: string[]): string[] => lines.flatMap((line) => fitted(line, textWidth));
  const sections = [
    Object.entries({ A: a, B: b }).map(([name, side]) =>
      flowItems([`${name}  ${oneLine(side.session)}`, sessionState(side)], width),
    ),
    [settings.length > 0 ? settingTable(settings, textWidth) : noSettings(comparison)],
    ...stages.map((stage, index) => [...sentences([stageTitle(stage)]), changeTable(changes[index] ?? [], index)]),
    sentences(conclusion(comparison)),
    sentences([
      ...warnings.map(({ message }) => `Warning: ${message}`),
      ...passedOnWarnings(comparison).map(([side, text]) => `Warning in ${side}: ${text}`),
    ]),
    sentences(gateLines(comparison)),
  ];
  return sections
    .map((lines) => lines.filter((line) => line !== '').join('\n'))
    .filter((section) => section !== '')
    .join('\n\n');
}

function settingTable(settings: Difference[], width: number): string {
  if (width < SIDE_BY_SIDE_WIDTH)
    return [SETTINGS_TITLE, ...settings.map((each) => stackedSetting(each, width))].join('\n');
  return table(
    settings,
    [
      { title: SETTINGS_TITLE, cell: ({ setting }) => setting },
      { title: 'A', cell: ({ a }) => a ?? UNKNOWN, wrapTo: MIN_SETTING_WIDTH },
      { title: 'B', cell: ({ b }) => b ?? UNKNOWN, wrapTo: MIN_SETTING_WIDTH },
    ],
    { width, maxCellLength: LONGEST_SETTING },
  );
}

function stackedSetting({ setting, a, b }: Difference, width: number): string {
  const values = Object.entries({ A: a, B: b }).map(([side, value]) => [side, value ?? UNKNOWN]);
  return `${setting}\n${labelled(values, width - 2).replace(/^/gm, '  ')}`;
}

function fitted(line: string, width: number): string[] {
  if (cellsOf(line) <= width) return [line];
  return wrapCell(line, width - 2).map((part, index) => (index === 0 ? part : `  ${part}`));
}
