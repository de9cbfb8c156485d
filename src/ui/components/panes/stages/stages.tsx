import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { hasCurve, missedBounds, shownConfig, stagesOf } from '../../../state/stages.js';
import { sloTimings } from '../../../state/timings.js';
import type { LoadedView } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { itemsFitting, scrollTo, sliceShown } from '../../../text/scroll.js';
import { isNarrow, isWide, type Size } from '../../../text/size.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { StageCurve } from './stage-curve.js';
import { SIGNS, signOf } from './stage-figures.js';
import { StageTable } from './stage-table.js';

const MIN_CURVE: Size = { columns: 24, rows: 5 };
/** From this width on, the curve can stand beside the table. */
const BESIDE_COLUMNS = 66;
/** A curve this tall is better above the table, which then has all of its columns. */
const ROOMY_CURVE_ROWS = 10;
const GAP_COLUMNS = 3;

export const stagesPane: Pane = {
  Component: StagesPane,
  right: true,

  height(view) {
    if (!hasCurve(view)) return { min: 0, preferred: 0, max: 0 };
    const tableRows = expected(view) + 1;
    const max = tableRows + ROOMY_CURVE_ROWS + 3;
    if (view.ui.focus === 'stages' || isWide(view.size))
      return { min: 1, preferred: Math.min(max, Math.floor(view.size.rows / 2)), max };
    // In a small terminal, a grid's ranking matters more than one configuration's stages.
    const optional = view.snapshot.grid !== undefined;
    if (isNarrow(view.size)) return { min: 1, preferred: Math.min(tableRows, 4), max: tableRows, optional };
    return { min: 1, preferred: MIN_CURVE.rows + 1, max, optional };
  },

  move(view, size, step) {
    const total = stagesOf(view).length;
    const count = itemsFitting(divide(view, size).table.rows);
    if (total <= count) return { refusal: 'Every stage is on the screen.' };
    const first = scrollTo(view.ui.stageRow ?? total, step, total, count);
    return { ui: { stageRow: first < total - count ? first : null } };
  },
};

function StagesPane({ view, box }: PaneProps): ReactElement {
  const stages = stagesOf(view);
  if (stages.length === 0) return <PaneFrame box={box} title="Stages" empty="No stage has results." />;
  const { curve, table } = divide(view, box);
  const count = Math.min(itemsFitting(table.rows), box.rows);
  const shown = {
    first: scrollTo(view.ui.stageRow ?? stages.length, 0, stages.length, count),
    count,
    total: stages.length,
  };
  const listed = sliceShown(stages, shown);
  const drawn = curve === null ? listed : stages;
  const legend = [SIGNS.missed, SIGNS.met, SIGNS.now].map((sign) => {
    const marked = drawn.filter((stage) => signOf(view, stage) === sign);
    const bounds = sign === SIGNS.missed ? missedBounds(marked).join(', ') : '';
    return marked.length > 0 && { as: sign.style, value: printable(`${sign.glyph} ${sign.word} ${bounds}`) };
  });
  const beside = curve !== null && curve.columns < box.columns;
  return (
    <PaneFrame
      box={box}
      title={view.snapshot.grid ? `Stages of config ${shownConfig(view)}` : 'Stages'}
      notes={legend}
      shown={shown}
    >
      <Box flexDirection={beside ? 'row' : 'column'} columnGap={GAP_COLUMNS}>
        {curve && <StageCurve view={view} size={curve} />}
        <StageTable view={view} stages={listed} width={table.columns} heading={table.rows > 1} />
      </Box>
    </PaneFrame>
  );
}

function divide(view: LoadedView, { columns, rows }: Size): { curve: Size | null; table: Size } {
  const tableRows = Math.min(expected(view) + 1, Math.floor(rows / 2));
  const curveRows = rows - tableRows;
  // The table's columns for the SLO matter more than the curve.
  const tableColumns = Math.max(Math.floor(columns / 2), leastTableColumns(view));
  const curveColumns = columns - tableColumns - GAP_COLUMNS;
  if (
    columns >= BESIDE_COLUMNS &&
    rows >= MIN_CURVE.rows &&
    curveRows < ROOMY_CURVE_ROWS &&
    curveColumns >= MIN_CURVE.columns
  )
    return { curve: { columns: curveColumns, rows }, table: { columns: tableColumns, rows } };
  if (columns < MIN_CURVE.columns || curveRows < MIN_CURVE.rows) return { curve: null, table: { columns, rows } };
  return { curve: { columns, rows: curveRows }, table: { columns, rows: tableRows } };
}

/** Returns about how wide the table is with a column for each timing that the SLO bounds. */
function leastTableColumns({ snapshot }: LoadedView): number {
  return 30 + 11 * sloTimings(snapshot).length;
}

/** Room is kept for the steps to come, so that nothing moves as they do. */
function expected(view: LoadedView): number {
  return Math.max(stagesOf(view).length, view.snapshot.step?.of ?? 0);
}
