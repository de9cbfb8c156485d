import type { ReactElement } from 'react';
import { type GridView, hasEnded } from '../../../../engine/protocol/snapshot.js';
import { describeBest } from '../../../../engine/wording/winner.js';
import { gridOf } from '../../../state/configs.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { allStagesOf } from '../../../state/stages.js';
import { printable } from '../../../text/cells.js';
import { scrollTo, sliceShown } from '../../../text/scroll.js';
import { isWide, type Size } from '../../../text/size.js';
import { wrapText } from '../../../text/wrap.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { Styled } from '../../common/text.js';
import { ConfigTable } from './config-table.js';
import { ParetoChart, paretoMarkers } from './pareto-chart.js';

const PREFERRED_ROWS = 7;
const MIN_TABLE_ROWS = 3;
const CHART: { least: Size; mostRows: number } = { least: { columns: 30, rows: 6 }, mostRows: 14 };
const COMMAND_LENGTH = 2000;

export const configsPane: Pane = {
  Component: ConfigsPane,
  right: true,

  height(view, columns) {
    const grid = gridOf(view);
    if (grid === undefined) return { min: 0, preferred: 0, max: 0 };
    const [tableRows, verdictRows] = [grid.configs.length + 1, verdictLines(grid, columns).length];
    const max = tableRows + verdictRows + CHART.mostRows;
    const isRoomy = view.ui.focus === 'configs' || isWide(view.size);
    return {
      min: Math.min(tableRows, MIN_TABLE_ROWS),
      preferred: isRoomy
        ? Math.min(max, Math.floor(view.size.rows / 2))
        : Math.min(tableRows, PREFERRED_ROWS) + verdictRows,
      max,
      fills: (rows) =>
        rows < tableRows + verdictRows + CHART.least.rows ? Math.min(rows, tableRows + verdictRows) : rows,
    };
  },

  move(view, size, step) {
    const grid = gridOf(view);
    const [total, count] = grid ? [grid.configs.length, divide(grid, size).listed] : [0, 0];
    if (total <= count) return { refusal: 'Every configuration is on the screen.' };
    return { ui: { configRow: scrollTo(view.ui.configRow, step, total, count) } };
  },
};

function ConfigsPane({ view, box }: PaneProps): ReactElement {
  const grid = gridOf(view);
  if (grid === undefined)
    return <PaneFrame box={box} title="Configs" empty="There are none. They come from --grid with a server." />;
  const { verdict, listed, chartRows } = divide(grid, box);
  const total = grid.configs.length;
  const shown = { first: scrollTo(view.ui.configRow, 0, total, listed), count: listed, total };
  const markers = chartRows > 0 ? paretoMarkers(grid, allStagesOf(view)) : [];
  const isLive = !hasEnded(view.snapshot.state);
  const isRunning =
    isLive && grid.configs.some(({ config, outcome }) => config === grid.config && outcome === 'unfinished');
  return (
    <PaneFrame box={box} title="Configs" notes={[isLive && { as: 'dim', value: 'ranked so far' }]} shown={shown}>
      {verdict.length > 0 && <Styled>{verdict.join('\n')}</Styled>}
      <ConfigTable
        grid={grid}
        configs={sliceShown(grid.configs, shown)}
        running={isRunning ? grid.config : null}
        width={box.columns}
        heading={box.rows > 1}
      />
      {markers.length > 0 && <ParetoChart grid={grid} markers={markers} size={{ ...box, rows: chartRows }} />}
    </PaneFrame>
  );
}

/** The table comes first. The chart gets what it leaves, and up to half of a tall pane. */
function divide(grid: GridView, { columns, rows }: Size): { verdict: string[]; listed: number; chartRows: number } {
  const verdict = verdictLines(grid, columns).slice(0, Math.max(0, rows - MIN_TABLE_ROWS));
  const room = rows - verdict.length;
  const spare = Math.max(room - grid.configs.length - 1, room >= 2 * CHART.mostRows ? CHART.mostRows : 0);
  const chartRows = spare >= CHART.least.rows && columns >= CHART.least.columns ? spare : 0;
  return { verdict, listed: Math.max(1, room - chartRows - 1), chartRows };
}

function verdictLines({ best, configs, ranked_by }: GridView, columns: number): string[] {
  if (best === null) return [];
  const texts = [`Best: ${describeBest(best, configs, ranked_by).join(' ')}`, best.command ?? ''];
  return texts.filter(Boolean).flatMap((text) => wrapText(printable(text, COMMAND_LENGTH), columns));
}
