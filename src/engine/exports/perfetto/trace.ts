import { readEvents } from '../../store/reader.js';
import type { ExportSource } from '../common/export-format.js';
import { attemptSlices } from './attempts.js';
import { gpuCounters, serverCounters } from './counters.js';
import { readRuns } from './runs.js';
import { configSlices, eventInstants, stageSlices } from './session-marks.js';
import { Tracks } from './tracks.js';

/** Yields a trace in Chrome's JSON format, with an event on each line. Its readers sort the events by time. */
export function* perfettoTrace(source: ExportSource): Generator<string> {
  const { report, db } = source;
  const { session, model, simulated } = report;
  const events = readEvents(db);
  // Some events are backdated, and the first reading may be older than the first event. No time may be negative.
  const [firstReadingMs] = db.prepare('SELECT min(at_ms) FROM readings').raw().get() as [number | null];
  const originMs = events.reduce((least, { atMs }) => Math.min(least, atMs), firstReadingMs ?? events[0]?.atMs ?? 0);
  const tracks = new Tracks(originMs, simulated);
  const runAt = readRuns(db, events);
  const parts = [
    configSlices(report, events, tracks, runAt),
    stageSlices(source, tracks),
    eventInstants(session, events, tracks),
    gpuCounters(db, tracks, runAt),
    serverCounters(db, tracks),
    attemptSlices(source, tracks, runAt),
  ];
  // Perfetto recognises the format by its first key.
  yield '{"traceEvents":[';
  let separator = '\n';
  for (const part of parts)
    for (const event of part) {
      yield separator + JSON.stringify(event);
      separator = ',\n';
    }
  const about = { session, model, simulated, started_at: originMs / 1000 };
  yield `\n],"displayTimeUnit":"ms","otherData":${JSON.stringify(about)}}\n`;
}
