import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Attempt, emptyReply, type Reply } from '../../../../src/engine/protocol/attempt.js';
import type { SessionEvent } from '../../../../src/engine/protocol/events.js';
import { writeReport } from '../../../../src/engine/report/write-report.js';
import { closeWhole, openForWriting } from '../../../../src/engine/store/schema.js';
import { type Batch, batchWriter } from '../../../../src/engine/store/writer.js';

export const START_MS = 1_700_000_000_000;

export function at(afterMs: number, event: SessionEvent) {
  return { atMs: START_MS + afterMs, event };
}

/** The events with which a run begins. */
export function opening(afterMs = 0, stage = 0) {
  const unset = { model: null, planned: null, command: null, steps: null, slo: null };
  return [
    at(afterMs, { type: 'opened', session: 'made-up', simulated: true, gpus: [[]], ...unset }),
    at(afterMs, { type: 'stage', stage, load: { mode: 'concurrency', concurrency: 2 }, step: 0, first_sample: 0 }),
    at(afterMs, { type: 'clock', state: 'counting' }),
  ];
}

export function attempt(sample: number, fromMs: number, lengthMs: number, reply: Partial<Reply> = {}): Attempt {
  const sentMs = START_MS + fromMs;
  const whole = { ...emptyReply(sentMs + lengthMs, null), sentMs, ...reply };
  const end = { status: whole.error ? ('failed' as const) : ('completed' as const), reply: whole };
  const times = { plannedMs: sentMs, issuedMs: sentMs };
  return {
    sample,
    attempt: 1,
    row: 0,
    stage: 0,
    worker: 'w0',
    input: '"in"',
    log: null,
    disturbed: false,
    ...times,
    end,
  };
}

export function job(...args: Parameters<typeof attempt>): Attempt {
  return { ...attempt(...args), log: 'logs/job.log' };
}

/** The values of metrics that a job printed. */
export function printed(sample: number, afterMs: number, values: Record<string, number | null>): Batch['metrics'][0] {
  const samples = Object.entries(values).map(([name, value]) => ({ sample, name, value }));
  return { atMs: START_MS + afterMs, worker: 'w0', series: [], samples };
}

/** The events with which a run of jobs begins. */
export function openingJobs() {
  return [...opening(), at(0, { type: 'workload', target: 'command', shares_prefixes: false, cycle_rows: null })];
}

/** A session's folder with this in its record. */
export function recorded(batch: Partial<Batch>) {
  const folder = mkdtempSync(join(tmpdir(), 'bt-html-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const db = openForWriting(join(folder, 'events.db'));
  batchWriter(db)({ attempts: [], jobs: [], events: opening(), observations: [], metrics: [], ...batch });
  closeWhole(db);
  return folder;
}

/** The page of such a record, and the data of its charts by title. */
export async function pageOf(batch: Partial<Batch>) {
  const folder = recorded(batch);
  await writeReport(folder);
  const source = readFileSync(join(folder, 'report.html'), 'utf8');
  const data = (attribute = '') => JSON.parse(attribute.replaceAll('&quot;', '"'));
  const figures = [...source.matchAll(/data-chart="([^"]*)"><figcaption><b>([^<]*)/g)];
  return {
    folder,
    source,
    headings: [...source.matchAll(/<h[23]>([^<]*)/g)].map(([, title]) => title),
    charts: Object.fromEntries(figures.map(([, chart, title]) => [title, data(chart)])),
    overlay: data(/data-overlay="([^"]*)"/.exec(source)?.[1] ?? 'null'),
  };
}
