import type { SessionEvent, TimedEvent } from '../../protocol/events.js';
import type { Report } from '../../protocol/report.js';
import { readStageSpans } from '../../store/reader.js';
import { describeParams } from '../../wording/config.js';
import { stageLabel } from '../../wording/report.js';
import { metSlo } from '../../wording/slo.js';
import type { ExportSource } from '../common/export-format.js';
import type { RunAt } from './runs.js';
import type { Mark, TraceEvent, Tracks } from './tracks.js';

/** A stage lasts from its first issue to its last end, or until the next stage begins. */
export function* stageSlices({ report, db }: ExportSource, tracks: Tracks): Generator<TraceEvent> {
  // Without the events, a ramp's spans are those of its requests, and not the shifted ones that its rates are over.
  const spans = readStageSpans(db, []);
  const timed = report.stages
    .flatMap((stage) => {
      const span = spans.get(stage.stage);
      return span ? { stage, ...span } : [];
    })
    .sort((a, b) => a.fromMs - b.fromMs);
  for (const [index, { stage, fromMs, toMs }] of timed.entries()) {
    const { config, samples, throughput, bottleneck } = stage;
    const args = { config, ...samples, ...throughput, slo_met: metSlo(stage), bottleneck: bottleneck?.message };
    yield* tracks.slice(
      { group: report.session, row: 'stages' },
      { fromMs, toMs: Math.min(toMs, timed[index + 1]?.fromMs ?? toMs) },
      { name: `stage ${stageLabel(stage)}`, cat: 'stage', args },
    );
  }
}

/** A configuration that `continue` takes up again gets a slice in each run. */
export function* configSlices(
  { session, configs }: Report,
  events: readonly TimedEvent[],
  tracks: Tracks,
  runAt: RunAt,
): Generator<TraceEvent> {
  const edges = events.filter(({ event }) => event.type === 'config-started' || event.type === 'config-ended');
  for (const [index, { atMs, event }] of edges.entries()) {
    if (event.type !== 'config-started') continue;
    const { config } = event;
    const next = edges[index + 1];
    const ended = next?.event.type === 'config-ended' && next.event.config === config ? next.event : null;
    const { params = {}, command, rank } = configs?.[config] ?? {};
    const outcome = ended?.outcome ?? 'unfinished';
    yield* tracks.slice(
      { group: session, row: 'configurations' },
      { fromMs: atMs, toMs: Math.min(next?.atMs ?? Number.POSITIVE_INFINITY, runAt(atMs).toMs) },
      {
        name: `${describeParams(params)}${outcome === 'completed' ? '' : `, ${outcome}`}`,
        cat: 'config',
        args: { config, outcome, failure: ended?.failure, rank: outcome === 'completed' ? rank : null, command },
      },
    );
  }
}

export function* eventInstants(session: string, events: readonly TimedEvent[], tracks: Tracks): Generator<TraceEvent> {
  for (const { atMs, event } of events) {
    const mark = markOf(event);
    if (mark === null) continue;
    const group = event.type === 'worker' ? `worker ${event.worker}` : session;
    yield* tracks.instant({ group, row: 'events' }, atMs, mark);
  }
}

function markOf(event: SessionEvent): Mark | null {
  switch (event.type) {
    case 'opened':
      return { name: 'started', cat: 'session' };
    case 'control': {
      const { verb, worker, sample } = event;
      return { name: worker === null ? verb : `${verb} ${worker}`, cat: 'control', args: { worker, sample } };
    }
    case 'worker':
      return { name: event.change, cat: 'worker', args: { note: event.note } };
    case 'warning':
      return { name: `warning: ${event.warning.code}`, cat: 'warning', args: { message: event.warning.message } };
    case 'stalled':
      return { name: 'client stalled', cat: 'session', args: { duration_ms: event.duration_ms } };
    case 'issuing-ended':
      return { name: 'issuing ended', cat: 'session' };
    case 'ended':
      return { name: event.outcome, cat: 'session', args: { failure: event.failure } };
    default:
      return null;
  }
}
