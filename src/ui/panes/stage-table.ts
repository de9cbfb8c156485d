import type { StagePoint } from '../../engine/protocol/snapshot.js';
import { formatCompact, formatFixed, formatLatency, formatShare } from '../../engine/util/format.js';
import { stagesOf } from '../state/stages.js';
import type { LoadedView } from '../state/view.js';
import { dim, type Line, type Style, styled } from '../widgets/line.js';
import { axesOf, loadLabel, signOf, type Timing, timingName } from './stage-figures.js';

const SIGN_WIDTH = 1;

interface Column {
  title: string;
  /** With the space before it. */
  width: number;
  /** A narrow table keeps the lowest ranks. */
  rank: number;
  cell(stage: StagePoint): string;
  style?(stage: StagePoint): Style | null;
}

/** The heading and a row for each of `shown`, with the columns that fit. */
export function stageTable(view: LoadedView, shown: StagePoint[], width: number): Line[] {
  const all = columnsOf(view);
  let used = SIGN_WIDTH;
  const fitting = all
    .toSorted((a, b) => a.rank - b.rank)
    .filter((column) => {
      used += column.width;
      return used <= width;
    });
  const columns = all.filter((column) => fitting.includes(column));
  const row = (stage: StagePoint): Line => {
    const { glyph, style } = signOf(view, stage);
    const cells = columns.map((each) => styled(each.style?.(stage) ?? null, each.cell(stage).padStart(each.width)));
    return [styled(style, glyph), ...cells];
  };
  return [[dim(` ${columns.map((each) => each.title.padStart(each.width)).join('')}`)], ...shown.map(row)];
}

function columnsOf(view: LoadedView): Column[] {
  const stages = stagesOf(view);
  const { unit, throughput, timing, percentile } = axesOf(view);
  const column = (
    title: string,
    least: number,
    rank: number,
    cell: Column['cell'],
    style?: Column['style'],
  ): Column => ({
    ...{ title, rank, cell, style },
    width: Math.max(title.length, least) + (['load', 'stage', 'SLO'].includes(title) ? 1 : 2),
  });
  const timings = (['ttft_ms', 'tpot_ms', 'latency_ms'] as Timing[])
    .filter((key) => key === timing || stages.some((stage) => stage[key].p50 !== null))
    .flatMap((key) =>
      (['p50', 'p99'] as const).map((which) => {
        const rank = key === timing ? (which === percentile ? 0 : 5) : which === 'p50' ? 7 : 9;
        return column(`${timingName(view, key)} ${which}`, 7, rank, (stage) => formatLatency(stage[key][which]));
      }),
    );
  const missed = ({ met }: StagePoint): Style | null => (met === false ? 'bad' : null);
  const judged = [
    column('good/s', 6, 4, ({ goodput_per_s }) => formatFixed(goodput_per_s)),
    column('SLO', 5, 1, ({ attainment }) => formatShare(attainment), missed),
  ];
  const failed = column(
    'failed',
    6,
    2,
    (stage) => formatCompact(stage.failed),
    (stage) => (stage.failed > 0 ? 'bad' : 'dim'),
  );
  const loads = stages.map(({ load }) => loadLabel(load));
  const loadWidth = Math.max(0, ...loads.map(({ length }) => length));
  return [
    column(
      'load',
      loadWidth,
      0,
      ({ load }) => loadLabel(load),
      () => 'bold',
    ),
    column(
      'stage',
      3,
      new Set(loads).size < loads.length ? 0 : 8,
      ({ stage }) => String(stage),
      () => 'dim',
    ),
    column('done', 6, 6, ({ completed }) => formatCompact(completed)),
    ...(stages.some((stage) => stage.failed > 0) ? [failed] : []),
    ...(unit === 'tok/s' ? [column('done/s', 6, 6, ({ samples_per_s }) => formatFixed(samples_per_s))] : []),
    column(unit, 6, 0, (stage) => formatFixed(throughput(stage))),
    ...timings,
    ...(view.snapshot.slo === null ? [] : judged),
  ];
}
