import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Evidence } from '../diagnostics/evidence.js';
import { groupedBy, partOf } from '../diagnostics/stage-timeline.js';
import { makeWarning } from '../diagnostics/warning-text.js';
import { GroupStats } from '../metrics/group-stats.js';
import { StageStats } from '../metrics/stage-stats.js';
import { type SampleTimings, sampleTimings } from '../metrics/timings.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import { type Report, runsJobs, type Warning } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { readAttemptTimes, readEvents, readNextSample, readReadings } from '../store/reader.js';
import { hasIntactInput, readSamples, type SampleRecord } from '../store/sample-reader.js';
import { closeWhole, type Db, openExisting } from '../store/schema.js';
import { pluralize } from '../util/format.js';
import { replaceFile, replaceJson } from '../util/write-file.js';
import { assemble, type ReportStats } from './assemble.js';
import { eventsCsv } from './events-csv.js';
import { writeHtml } from './html/write-html.js';
import { previewOf, readJobResults } from './job-results.js';

/** Builds the report's files from `events.db` alone. No engine may be writing to it. */
export async function writeReport(folder: string, wanted: { eventsCsv?: boolean } = {}): Promise<Report> {
  const db = openExisting(join(folder, FILES.events));
  try {
    const events = readEvents(db);
    const slo = eventsOf(events, 'opened').at(-1)?.slo ?? null;
    const loads = new Map(eventsOf(events, 'stage').map(({ stage, load }) => [stage, load]));
    const whole = new StageStats(slo, loads, { expected: readNextSample(db) });
    const stages = new Map(
      [...loads.keys()].map((stage) => [stage, loads.size > 1 ? new StageStats(slo, loads) : whole]),
    );
    const evidence = new Evidence();
    for (const event of events) evidence.addEvent(event);
    const parts = new Map(stages);
    for (const split of slo !== null && evidence.stepped ? splitSteps(events) : []) {
      const together = new StageStats(slo, loads);
      for (const stage of split) parts.set(stage, together);
    }
    const grouped = (): GroupStats => new GroupStats(evidence.workload?.group_by, slo, loads);
    const groups = new Map([...new Set([whole, ...stages.values()])].map((each) => [each, grouped()]));
    const stats = { whole, stages, parts, groups, evidence };
    const damaged: number[] = [];
    await replaceFile(join(folder, FILES.outputs), outputLines(db, stats, damaged));
    await replaceFile(join(folder, FILES.resources), jsonLines(readReadings(db)));
    const csv = join(folder, FILES.eventsCsv);
    // An existing file would be out of date, so it is rewritten too.
    if (wanted.eventsCsv || existsSync(csv)) await replaceFile(csv, eventsCsv(events, readAttemptTimes(db)));
    const report = assemble(db, events, stats);
    if (damaged.length > 0) report.warnings.push(damagedInputsWarning(damaged));
    const results = runsJobs(report) ? readJobResults(db) : null;
    if (results !== null) report.jobs = previewOf(results);
    await replaceJson(join(folder, FILES.summary), report);
    await writeHtml(folder, db, report, results);
    return report;
  } finally {
    closeWhole(db);
  }
}

/** Groups the stages into which `continue` split one step at one load. */
function splitSteps(events: TimedEvent[]): number[][] {
  return groupedBy(eventsOf(events, 'stage'), partOf)
    .filter((group) => group.length > 1)
    .map((group) => group.map(({ stage }) => stage));
}

/** Yields the lines of `outputs.jsonl`, and in the same pass fills the statistics and lists the `damaged` inputs. */
function* outputLines(
  db: Db,
  { whole, stages, parts, groups, evidence }: ReportStats,
  damaged: number[],
): Generator<string> {
  for (const sample of readSamples(db)) {
    const timings = sampleTimings(sample);
    evidence.addSample(sample);
    for (const stats of new Set([whole, stages.get(sample.stage) ?? whole, parts.get(sample.stage) ?? whole])) {
      stats.add(sample, timings);
      groups.get(stats)?.add(sample, timings);
    }
    const isIntact = hasIntactInput(sample);
    if (!isIntact) damaged.push(sample.sample);
    yield outputLine(isIntact ? sample : { ...sample, input_json: 'null' }, timings);
  }
}

function damagedInputsWarning(samples: number[]): Warning {
  return makeWarning(
    'input_damaged',
    'Some inputs are damaged in events.db, so outputs.jsonl has null for them.',
    `This affects ${pluralize(samples.length, 'line')}, the first with the id ${samples[0]}. Check the disk, or restore events.db from a backup.`,
  );
}

function* jsonLines(values: Iterable<unknown>): Generator<string> {
  for (const value of values) yield `${JSON.stringify(value)}\n`;
}

/** Formats one line of `outputs.jsonl`. The input is JSON already, and goes into it as it is. */
export function outputLine(sample: SampleRecord, timings: SampleTimings): string {
  const before = {
    id: sample.sample,
    row: sample.row,
    conversation: sample.conversation ?? null,
    turn: sample.turn ?? null,
    group: sample.group_name ?? null,
    stage: sample.stage,
    worker: sample.worker,
    ...(sample.host && { host: sample.host }),
    attempts: sample.attempt,
    status: sample.status,
  };
  const after = {
    output: sample.output,
    error: sample.error,
    disturbed: sample.disturbed,
    sent_at: sample.sent_ms === null ? null : sample.sent_ms / 1000,
    ttft_ms: timings.ttftMs,
    tpot_ms: timings.tpotMs,
    latency_ms: timings.latencyMs,
    schedule_lag_ms: timings.lagMs,
    input_tokens: sample.input_tokens,
    cached_tokens: sample.cached_tokens,
    output_tokens: sample.output_tokens,
    hidden_tokens: sample.hidden_tokens ?? null,
    exit_code: sample.exit_code,
    peak_gpu_memory_mb: sample.peak_gpu_memory_mb,
    metrics: sample.metrics,
    log: sample.log,
  };
  return `${JSON.stringify(before).slice(0, -1)},"input":${sample.input_json},${JSON.stringify(after).slice(1)}\n`;
}
