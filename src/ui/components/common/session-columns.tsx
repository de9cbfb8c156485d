import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import { compareGpuIds } from '../../../engine/protocol/gpu-id.js';
import { endedCount, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { formatClock, formatCompact, formatFixed, formatPercent } from '../../../engine/util/format.js';
import type { LiveSession } from '../../state/machine.js';
import { printable } from '../../text/cells.js';
import { idList } from '../../text/numbers.js';
import { isNarrow } from '../../text/size.js';
import { SESSION_STYLES } from '../../text/style.js';
import { throughputOf } from '../../text/throughput.js';
import { Bar } from './bar.js';
import { type Column, numberColumn } from './table.js';

/** What the columns beside the name need at least. */
const BESIDE_NAME_COLUMNS = 21;

/** Returns the columns of a list of live sessions that is `width` cells wide. */
export function sessionColumns(sessions: LiveSession[], width: number): Column<LiveSession>[] {
  const text = (title: string, rank: number, read: (snapshot: Snapshot) => string): Column<LiveSession> => ({
    title,
    rank,
    width: 1,
    text: ({ snapshot }) => read(snapshot),
  });
  const simulated = sessions.some(({ snapshot }) => snapshot.simulated);
  const nameColumns = Math.max(8, Math.min(40, width - BESIDE_NAME_COLUMNS - (simulated ? 4 : 0)));
  return [
    { ...text('session', 0, ({ session }) => printable(session, nameColumns)), style: () => 'bold' },
    {
      title: 'state',
      width: 7,
      text: ({ snapshot, answering }) => (answering ? snapshot.state.toUpperCase() : 'NO ANSWER'),
      style: ({ snapshot, answering }) => (answering ? SESSION_STYLES[snapshot.state] : 'bad'),
    },
    {
      ...text('simulated', simulated ? 0 : 1, (each) =>
        each.simulated ? (isNarrow({ columns: width }) ? 'SIM' : 'SIMULATED') : '',
      ),
      style: () => 'accent',
    },
    {
      title: 'bar',
      width: width < 100 ? 8 : 20,
      rank: 4,
      draw: ({ snapshot }, cells) => <Bar value={snapshot.progress ?? 0} width={cells} as="accent" />,
    },
    numberColumn('progress', 1, ({ snapshot: { progress } }) => progress && Math.floor(progress * 100), formatPercent),
    {
      ...numberColumn(
        'ETA',
        3,
        ({ snapshot, answering }: LiveSession) => (answering ? snapshot.eta_s : null),
        formatClock,
      ),
      label: 'ETA ',
    },
    {
      ...text('failed', 2, ({ samples }) => (samples.failed > 0 ? formatCompact(samples.failed) : '')),
      unit: ' failed',
      style: () => 'bad',
    },
    {
      ...text('GPUs', 5, pinnedGpus),
      label: 'GPU ',
    },
    { ...text('time', 6, ({ elapsed_s }) => formatClock(elapsed_s)), align: 'right', label: 'for ' },
    { ...text('ended', 7, describeEnded), align: 'right', unit: ' ended' },
    {
      title: 'throughput',
      rank: 8,
      width: 1,
      align: 'right',
      text: ({ snapshot, answering }) => (answering ? describeThroughput(snapshot) : null),
    },
    text('load', 9, ({ load }) => printable(load, 40)),
    { ...text('model', 10, ({ model }) => printable(model ?? '', 40)), style: () => 'dim' },
  ];
}

/** The demo's GPUs are not the machine's, so they are not named. */
function pinnedGpus({ workers, simulated }: Snapshot): string {
  return simulated ? '' : idList([...new Set(workers.flatMap(({ gpus }) => gpus))].sort(compareGpuIds));
}

function describeEnded({ samples }: Snapshot): string {
  const { planned } = samples;
  return `${formatCompact(endedCount(samples))}${planned === null ? '' : `/${formatCompact(planned)}`}`;
}

function describeThroughput(snapshot: Snapshot): string {
  const { value, unit } = throughputOf(snapshot, null);
  return `${formatFixed(value)} ${CAPABILITIES[snapshot.target].noun}s/${unit}`;
}
