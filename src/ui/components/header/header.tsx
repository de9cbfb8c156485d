import { Box } from 'ink';
import type { ReactElement } from 'react';
import { hasEnded } from '../../../engine/protocol/snapshot.js';
import { formatClock, pluralize } from '../../../engine/util/format.js';
import { describeParams } from '../../../engine/wording/config.js';
import { describeLevel, type LoadedView, runsJobs } from '../../state/view.js';
import { printable } from '../../text/cells.js';
import { isNarrow } from '../../text/size.js';
import { SESSION_STYLES } from '../../text/style.js';
import { Row, Spread, Stack } from '../common/boxes.js';
import { countStat, nodeStats } from '../common/stats.js';
import { Stat, type StatList, type StatProps, Stats, Styled } from '../common/text.js';
import { rateStats } from '../panes/queue/figures.js';
import { Progress } from './progress.js';
import { SloRow } from './slo-row.js';

/** In a terminal with 50 more columns than this, the SLO stands beside the progress. */
const PROGRESS_COLUMNS = 124;

const ROWS = { identity: Identity, progress: Progress, progressAndSlo: ProgressAndSlo, slo: SloRow, rates: Rates };

/** What runs, whether it is healthy, and how far along it is. */
export function Header({ view, rows }: { view: LoadedView; rows: number }): ReactElement {
  return (
    <Stack>
      {headerRows(view)
        .slice(0, rows)
        .map((name) => {
          const Content = ROWS[name];
          return <Content key={name} view={view} columns={view.size.columns} />;
        })}
    </Stack>
  );
}

export function headerRows({ options: { pane }, size, snapshot: { slo } }: LoadedView): (keyof typeof ROWS)[] {
  if (pane !== null && pane !== 'queue' && pane !== 'stages' && pane !== 'configs') return ['identity'];
  if (slo !== null && size.columns >= PROGRESS_COLUMNS + 50) return ['identity', 'progressAndSlo'];
  const hasRates = pane === null && isNarrow(size) && size.rows >= 12;
  return ['identity', 'progress', ...(slo === null ? [] : ['slo' as const]), ...(hasRates ? ['rates' as const] : [])];
}

function Identity({ view }: { view: LoadedView }): ReactElement {
  const { snapshot, options, size, report, wantedLoad } = view;
  const ended = hasEnded(snapshot.state);
  const down = ended ? 0 : snapshot.workers.filter(({ state }) => state === 'down').length;
  const warnings = (report ?? snapshot).warnings.length;
  const times: StatList = [
    { value: formatClock(report?.duration_s ?? snapshot.elapsed_s) },
    !isNarrow(size) && !ended && { label: 'ETA ', value: formatClock(snapshot.eta_s).padStart(5) },
  ];
  const facts: StatList = [
    ...(ended ? [] : nodeStats(snapshot.hosts)),
    down > 0 && { as: 'bad', value: `${down} down` },
    warnings > 0 && { as: 'warning', value: pluralize(warnings, 'warning') },
    options.readOnly && !ended && { value: 'read-only' },
    snapshot.grid && !ended && { as: 'bold', value: printable(describeParams(snapshot.grid.params), 60) },
    wantedLoad ? { as: 'accent', value: `→ ${describeLevel(wantedLoad)}` } : { value: printable(loadOf(view), 60) },
    ...[snapshot.hosts ? pluralize(snapshot.hosts.length, 'node') : snapshot.host, snapshot.model].map((text) =>
      text ? { value: printable(text, 60) } : null,
    ),
  ];
  return (
    <Spread right={<Stats of={times} />}>
      <Box>
        <Styled as="bold">{printable(snapshot.name, 32)}</Styled>
        <Box flexShrink={0} marginLeft={2} columnGap={1}>
          <Stat {...stateOf(view)} />
          {snapshot.simulated && <Styled as="accent">{size.columns < 40 ? 'SIM' : 'SIMULATED'}</Styled>}
        </Box>
      </Box>
      <Stats of={facts} />
    </Spread>
  );
}

function loadOf(view: LoadedView): string {
  const { level, load } = view.snapshot;
  return runsJobs(view) && level?.knob === 'concurrency' ? `${level.value} at a time` : load;
}

function stateOf({ unresponsive, snapshot: { state, warmup, samples, waiting = [] } }: LoadedView): StatProps {
  if (unresponsive) return { as: 'bad', value: 'NO ANSWER' };
  if (warmup && state === 'running') return { as: 'accent', value: 'WARM-UP ' };
  if (state === 'running' && samples.in_flight === 0 && waiting.length > 0) return { as: 'accent', value: 'WAITING ' };
  return { as: SESSION_STYLES[state], value: state.toUpperCase().padEnd(8) };
}

function ProgressAndSlo({ view, columns }: { view: LoadedView; columns: number }): ReactElement {
  return (
    <Box flexShrink={0} columnGap={2}>
      <Progress view={view} columns={PROGRESS_COLUMNS} />
      <SloRow view={view} columns={columns - PROGRESS_COLUMNS - 2} />
    </Box>
  );
}

function Rates({ view }: { view: LoadedView }): ReactElement {
  const { state, samples } = view.snapshot;
  const live = !hasEnded(state);
  const stats: StatList = runsJobs(view)
    ? [
        live && countStat(samples.in_flight, 'running'),
        (live || samples.queued > 0) && countStat(samples.queued, live ? 'waiting' : 'not run'),
        ...(samples.completed > 0 ? rateStats(view) : []),
      ]
    : [...rateStats(view), live && countStat(samples.in_flight, 'in flight')];
  return (
    <Row>
      <Stats of={stats} />
    </Row>
  );
}
