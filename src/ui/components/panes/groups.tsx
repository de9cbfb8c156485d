import type { ReactElement } from 'react';
import { batchTokenRate } from '../../../engine/protocol/report.js';
import type { GroupPoint } from '../../../engine/protocol/snapshot.js';
import { formatCompact, formatFixed, formatLatency, formatShare } from '../../../engine/util/format.js';
import type { Pane, PaneProps } from '../../state/pane.js';
import { groupsOf, scopeOf } from '../../state/stages.js';
import { sloTimings, TIMINGS, timingName } from '../../state/timings.js';
import type { LoadedView } from '../../state/view.js';
import { printable } from '../../text/cells.js';
import { itemsFitting, scrollTo, sliceShown } from '../../text/scroll.js';
import { isNarrow } from '../../text/size.js';
import { PaneFrame } from '../common/pane-frame.js';
import { type Column, numberColumn, Table } from '../common/table.js';

const PREFERRED_ROWS = 6;
const NAME_LENGTH = 20;
/** The ranks of p50 and p99 of the timings that no SLO bounds. */
const TIMING_RANKS = { ttft_ms: [2, 6], tpot_ms: [5, 9], itl_ms: [10, 10], latency_ms: [4, 8] } as const;

export const groupsPane: Pane = {
  Component: GroupsPane,
  right: true,

  height(view) {
    const count = groupsOf(view)?.points.length ?? 0;
    if (count === 0) return { min: 0, preferred: 0, max: 0 };
    const max = count + 1;
    return { min: 2, preferred: view.ui.focus === 'groups' ? max : Math.min(max, PREFERRED_ROWS), max };
  },

  move(view, { rows }, step) {
    const total = groupsOf(view)?.points.length ?? 0;
    if (total <= itemsFitting(rows)) return { refusal: 'Every group is on the screen.' };
    return { ui: { groupRow: scrollTo(view.ui.groupRow, step, total, itemsFitting(rows)) } };
  },
};

function GroupsPane({ view, box }: PaneProps): ReactElement {
  const groups = groupsOf(view);
  if (groups === undefined)
    return <PaneFrame box={box} title="Groups" empty="No group has results. Groups come from --group-by." />;
  const [count, total] = [itemsFitting(box.rows), groups.points.length];
  const shown = { first: scrollTo(view.ui.groupRow, 0, total, count), count, total };
  const scope = scopeOf(view);
  return (
    <PaneFrame box={box} title="Groups" notes={[scope !== '' && { as: 'dim', value: scope }]} shown={shown}>
      <Table
        columns={columnsOf(view, groups.by)}
        items={sliceShown(groups.points, shown)}
        width={box.columns}
        gap={isNarrow(box) ? 1 : 2}
        heading={box.rows > 1}
      />
    </PaneFrame>
  );
}

function columnsOf({ snapshot }: LoadedView, by: string): Column<GroupPoint>[] {
  const bounded = sloTimings(snapshot);
  const timings = TIMINGS.flatMap((key) =>
    (['p50', 'p99'] as const).map((which, index) => ({
      ...numberColumn<GroupPoint>(
        `${timingName(snapshot, key)} ${which}`,
        which === 'p99' && bounded.includes(key) ? 1 : (TIMING_RANKS[key][index] ?? 0),
        (point) => point[key]?.[which] ?? null,
        formatLatency,
      ),
      width: 7,
    })),
  );
  return [
    {
      title: printable(by, NAME_LENGTH),
      width: 4,
      text: ({ group }) => printable(group, NAME_LENGTH),
      style: () => 'bold',
    },
    numberColumn('done', 4, ({ completed }) => completed, formatCompact),
    {
      ...numberColumn('failed', 2, ({ failed }) => failed || null, formatCompact),
      style: ({ failed }) => (failed > 0 ? 'bad' : null),
    },
    numberColumn('done/s', 9, ({ samples_per_s }) => samples_per_s, formatFixed),
    numberColumn('tok/s', 7, (group) => batchTokenRate(group) ?? group.output_tokens_per_s, formatFixed),
    numberColumn('inputs/s', 7, ({ inputs_per_s = null }) => inputs_per_s, formatFixed),
    ...timings,
    numberColumn('cached', 3, ({ cache_hit_rate = null }) => cache_hit_rate, formatShare),
    {
      ...numberColumn('SLO', 1, ({ attainment }) => attainment, formatShare),
      width: 5,
      style: ({ met, missed_so_far }) => (met === false ? 'bad' : missed_so_far ? 'warning' : null),
    },
  ];
}
