import type { ReactElement } from 'react';
import type { StagePoint } from '../../../../engine/protocol/snapshot.js';
import { formatCompact, formatFixed, formatLatency, formatShare } from '../../../../engine/util/format.js';
import { stagesOf } from '../../../state/stages.js';
import { sloTimings, TIMINGS, timingName } from '../../../state/timings.js';
import type { LoadedView } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { isNarrow } from '../../../text/size.js';
import { type Column, numberColumn, Table } from '../../common/table.js';
import { axesOf, loadLabel, signOf } from './stage-figures.js';

type StageColumn = Column<StagePoint>;

interface StageTableProps {
  view: LoadedView;
  stages: StagePoint[];
  width: number;
  heading: boolean;
}

export function StageTable({ view, stages, width, heading }: StageTableProps): ReactElement {
  return (
    <Table
      columns={columnsOf(view)}
      items={stages}
      width={width}
      gap={isNarrow({ columns: width }) ? 1 : 2}
      heading={heading}
    />
  );
}

function columnsOf(view: LoadedView): (StageColumn | false)[] {
  const { unit, throughput } = axesOf(view);
  const judged = view.snapshot.slo !== null;
  return [
    { title: '', width: 1, text: (stage) => signOf(view, stage).glyph, style: (stage) => signOf(view, stage).style },
    { ...figure('stage', 2, ({ stage }) => String(stage)), width: 2, style: () => 'dim' },
    { ...figure('load', 0, ({ load }) => loadLabel(load)), width: 4, style: () => 'bold' },
    figure('done', 8, ({ completed }) => formatCompact(completed)),
    { ...figure('failed', 5, ({ failed }) => (failed > 0 ? formatCompact(failed) : '')), style: () => 'bad' },
    unit === 'tok/s' && figure('done/s', 8, ({ samples_per_s }) => formatFixed(samples_per_s)),
    figure(unit, 3, (stage) => formatFixed(throughput(stage))),
    ...timingColumns(view),
    numberColumn('cached', 7, ({ cache_hit_rate = null }) => cache_hit_rate, formatShare),
    judged && figure('good/s', 7, ({ goodput_per_s }) => formatFixed(goodput_per_s)),
    judged && {
      ...figure('SLO', 4, ({ attainment }) => formatShare(attainment)),
      width: 5,
      style: ({ met }) => (met === false ? 'bad' : null),
    },
    judged && {
      title: 'missed',
      width: 6,
      rank: 6,
      text: ({ missed_bounds = [] }) => printable(missed_bounds.join(', '), 32),
      style: ({ met }) => (met === false ? 'bad' : 'warning'),
    },
  ];
}

/** The timing that the curve draws, and those that the SLO bounds, are the last to be left out. */
function timingColumns(view: LoadedView): StageColumn[] {
  const { timing, percentile } = axesOf(view);
  const leading = [timing, ...sloTimings(view.snapshot)];
  const isKnown = (key: (typeof TIMINGS)[number]): boolean =>
    key !== 'itl_ms' && stagesOf(view).some((stage) => stage[key].p50 !== null);
  return TIMINGS.filter((key) => leading.includes(key) || isKnown(key)).flatMap((key) =>
    (['p50', 'p99'] as const).map((which) => {
      const rank = leading.includes(key) ? (which === percentile ? 1 : 7) : which === 'p50' ? 9 : 10;
      const title = `${timingName(view.snapshot, key)} ${which}`;
      return { ...figure(title, rank, (stage) => formatLatency(stage[key]?.[which] ?? null)), width: 7 };
    }),
  );
}

function figure(title: string, rank: number, text: (stage: StagePoint) => string): StageColumn {
  return { title, rank, text, width: 6, align: 'right' };
}
