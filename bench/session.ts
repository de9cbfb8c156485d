import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../src/engine/protocol/report.js';
import { Meter, type Usage } from './meter.js';
import { type Script, type Served, withMock } from './mock.js';
import type { Rig } from './rig.js';

export interface Session<Used = Usage> {
  folder: string;
  report: Report;
  usage: Used;
}

export type ServedSession<Used = Usage> = Session<Used> & { served: Served };

/** Runs the command to its end: headless, in a terminal, or while something watches it. */
type Runner<Used> = (meter: Meter) => Promise<Used>;

export const headless: Runner<Usage> = (meter) => meter.run();

export async function runSession<Used>(
  rig: Rig,
  flags: (string | number)[],
  runner: Runner<Used>,
): Promise<Session<Used>> {
  const folder = rig.newPath('session');
  const usage = await runner(new Meter(rig, rig.benchtop('run', '--report-dir', folder, '--seed', 1, ...flags)));
  return { folder, usage, report: JSON.parse(readFileSync(join(folder, 'result_summary.json'), 'utf8')) };
}

/** A `--url` session against a mock server of its own. */
export function runAgainstMock<Used>(
  rig: Rig,
  script: Script,
  flags: (string | number)[],
  runner: Runner<Used>,
): Promise<ServedSession<Used>> {
  return withMock(rig, script, (url) =>
    runSession(rig, ['--url', url, '--output-tokens', script.chunks, ...flags], runner),
  );
}

/** The report is built from the record, so its gaps show that each chunk was stamped and stored. */
export function expectEveryChunk({ report }: Session, samples: number, { chunks }: Script): void {
  const counts: [string, number | null, number][] = [
    ['completed samples', report.samples.completed, samples],
    ['output tokens', report.tokens.output, samples * chunks],
    ['first chunks', report.ttft_ms.count, samples],
    ['gaps between chunks', report.itl_ms.count, samples * (chunks - 1)],
  ];
  for (const [name, found, expected] of counts) {
    if (found !== expected) throw new Error(`The report has ${found} ${name}, not ${expected}.`);
  }
}

/** Of a session whose samples all completed. */
export function readOutputs(folder: string): Output[] {
  const lines = readFileSync(join(folder, 'outputs.jsonl'), 'utf8').trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** The times of each sample's text chunks, by its id. */
export function readChunkTimes(folder: string): Map<string, number[]> {
  const times = new Map<string, number[]>();
  const events = readFileSync(join(folder, 'events.csv'), 'utf8');
  for (const [, id = '', timeNs] of events.matchAll(/^(\d+),\w*first_chunk_received,(\d+)/gm))
    times.set(id, [...(times.get(id) ?? []), Number(timeNs) / 1e6]);
  return times;
}

interface Output {
  id: number;
  stage: number;
  output: string;
  latency_ms: number;
  sent_at: number;
  ttft_ms: number;
  tpot_ms: number;
  schedule_lag_ms: number;
}
