import { type Comparison, type Difference, type Ranking, sessionName } from '../../../../engine/compare/comparison.js';
import { nounOf } from '../../../../engine/protocol/report.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { outputWidth } from '../print.js';
import { type Column, figure, labelled, table } from '../table.js';
import { flowItems } from '../wrap.js';
import { COLUMNS, changeCells } from './cells.js';
import { joinSections, sentences, TEXT_WIDTH } from './layout.js';
import { rankingSections } from './ranking-table.js';
import {
  conclusion,
  gateLines,
  LONGEST_SETTING,
  noSettings,
  passedOnWarnings,
  sessionState,
  shownSetting,
  stageTitle,
} from './text.js';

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

export function comparisonTable(comparison: Comparison, width: number = outputWidth(), ranking?: Ranking): string {
  const { a, b, settings, stages, warnings } = comparison;
  const noun = nounOf(a);
  const brief = width < TEXT_WIDTH;
  const changes = stages.map(({ figures }) => figures.map((change) => changeCells(change, noun, brief)));
  const sizedFor = changes.flat();
  const lastTable = changes.findLastIndex((rows) => rows.length > 0);
  const changeTable = (rows: string[][], index: number): string =>
    table(rows, CHANGE_COLUMNS, { width, sizedFor, ...(index < lastTable && { rest: null }) });
  const needsMore = stages.some(({ figures }) => figures.some(({ samples_needed }) => samples_needed !== null));
  const legend = brief && needsMore ? [`"needs ~N" counts the ${noun}s that each run needs.`] : [];
  return joinSections([
    Object.entries({ A: a, B: b }).map(([name, side]) =>
      flowItems([`${name}  ${sessionName(side)}`, sessionState(side)], width),
    ),
    [
      settings.length > 0
        ? settingTable(settings.map(shownSetting), Math.min(width, TEXT_WIDTH))
        : noSettings(comparison),
    ],
    ...stages.map((stage, index) => [
      ...sentences([stageTitle(stage)], width),
      changeTable(changes[index] ?? [], index),
    ]),
    sentences([...conclusion(comparison), ...legend], width),
    ...(ranking ? rankingSections(ranking, width) : []),
    sentences(
      [
        ...warnings.map(({ message }) => `Warning: ${message}`),
        ...passedOnWarnings(comparison).map(([side, text]) => `Warning in ${side}: ${text}`),
      ],
      width,
    ),
    sentences(gateLines(comparison), width),
  ]);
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
