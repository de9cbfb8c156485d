import { isSide } from '../layout/shape.js';
import { hasCurve, stagesOf } from '../state/stages.js';
import type { LoadedView, Size } from '../state/view.js';
import { clamp } from '../text/numbers.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import { type Pane, scrollTo } from './pane.js';
import { stageCurve } from './stage-curve.js';
import { SIGNS, signOf } from './stage-figures.js';
import { stageTable } from './stage-table.js';

const LEAST_CURVE: Size = { columns: 24, rows: 5 };
/** From here, the curve can stand beside the table. */
const BESIDE_COLUMNS = 66;
/** A curve this tall is better above the table, which then has all of its columns. */
const ROOMY_CURVE_ROWS = 10;
const GAP_COLUMNS = 3;

export const stagesPane: Pane = {
  want(view, columns) {
    if (!hasCurve(view)) return { fair: 0, all: 0 };
    const listed = expected(view) + 1;
    const fair = isSide(view.size) ? Math.min(listed, 4) : 6;
    return { fair, next: columns < BESIDE_COLUMNS ? listed + LEAST_CURVE.rows : undefined, all: listed + 13 };
  },

  draw(view, size) {
    const stages = stagesOf(view);
    if (stages.length === 0) return { title: 'Stages', notes: [], lines: [[dim('No stage has results.')]] };
    const { curve, table } = divide(view, size);
    const count = shownIn(table);
    const first = clamp(view.ui.stageRow ?? stages.length, 0, stages.length - count);
    const shown = stages.slice(first, first + count);
    const listed = stageTable(view, shown, table.columns).slice(-Math.max(1, table.rows));
    const signs = new Set((curve === null ? shown : stages).map((stage) => signOf(view, stage)));
    const legend = [SIGNS.met, SIGNS.missed, SIGNS.now]
      .filter((sign) => signs.has(sign))
      .map(({ glyph, style, word }) => [styled(style, glyph), dim(` ${word}`)]);
    const part = { first, count: Math.min(count, size.rows), total: stages.length };
    const drawn = curve === null ? [] : stageCurve(view, curve);
    const beside = curve !== null && curve.columns < size.columns;
    const lines = Array.from(
      { length: curve?.rows ?? 0 },
      (_, row): Line =>
        beside ? [...fit(drawn[row] ?? [], curve.columns + GAP_COLUMNS), ...(listed[row] ?? [])] : (drawn[row] ?? []),
    );
    return { title: 'Stages', notes: legend, lines: beside ? lines : [...lines, ...listed], shown: part };
  },

  move(view, size, step) {
    const total = stagesOf(view).length;
    const count = shownIn(divide(view, size).table);
    if (total <= count) return { refusal: 'Every stage is on the screen.' };
    const first = scrollTo(view.ui.stageRow ?? total, step, total, count);
    return { ui: { stageRow: first < total - count ? first : null } };
  },
};

function divide(view: LoadedView, { columns, rows }: Size): { curve: Size | null; table: Size } {
  const tableRows = Math.min(expected(view) + 1, Math.floor(rows / 2));
  const curveRows = rows - tableRows;
  if (columns >= BESIDE_COLUMNS && rows >= LEAST_CURVE.rows && curveRows < ROOMY_CURVE_ROWS) {
    const tableColumns = Math.floor(columns / 2);
    return { curve: { columns: columns - tableColumns - GAP_COLUMNS, rows }, table: { columns: tableColumns, rows } };
  }
  if (columns < LEAST_CURVE.columns || curveRows < LEAST_CURVE.rows) return { curve: null, table: { columns, rows } };
  return { curve: { columns, rows: curveRows }, table: { columns, rows: tableRows } };
}

/** Room is kept for the steps to come, so that nothing moves as they do. */
function expected(view: LoadedView): number {
  return Math.max(stagesOf(view).length, view.snapshot.step?.of ?? 0);
}

/** With one row, the heading goes. */
function shownIn({ rows }: Size): number {
  return Math.max(1, rows - 1);
}
