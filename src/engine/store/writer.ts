import type { Attempt } from '../protocol/attempt.js';
import type { Observation, TimedEvent } from '../protocol/events.js';
import type { ListedJob } from '../protocol/jobs.js';
import type { MetricBatch } from '../protocol/metrics.js';
import { withoutImageData } from './input-text.js';
import { attemptColumns, blobOf, type Db } from './schema.js';

const SLOWEST_KEPT = 200;

/** What one transaction writes. */
export interface Batch {
  attempts: Attempt[];
  jobs: ListedJob[];
  events: TimedEvent[];
  observations: Observation[];
  metrics: ({ atMs: number; worker: string } & MetricBatch)[];
}

/** Returns a function that writes a batch in one transaction. */
export function batchWriter(db: Db): (batch: Batch) => void {
  // Binding a text as a string is much cheaper than making a buffer of it.
  const values = attemptColumns(db).map((name) => (name === 'input' || name === 'output' ? 'CAST(? AS BLOB)' : '?'));
  const addAttempt = db.prepare(`INSERT OR REPLACE INTO attempts VALUES (${values.join()})`);
  const addJob = db.prepare('INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)');
  const addEvent = db.prepare('INSERT INTO events VALUES (?, ?, ?)');
  const addObservation = observationWriter(db);
  const rankSlowest = slowestWriter(db);
  const addMetric = db.prepare('INSERT INTO metrics VALUES (?, ?, ?)');
  const addSampleMetric = db.prepare('INSERT OR REPLACE INTO sample_metrics VALUES (?, ?, ?, ?)');
  return ({ attempts, jobs, events, observations, metrics }) => {
    db.exec('BEGIN IMMEDIATE');
    try {
      for (const { sample, rank, input, request } of jobs)
        addJob.run([sample, rank, input, request && JSON.stringify(request)]);
      for (const attempt of attempts) addAttempt.run(columnsOf(attempt));
      rankSlowest(attempts);
      for (const { atMs, event } of events) addEvent.run([atMs, event.type, JSON.stringify(event)]);
      for (const observation of observations) addObservation(observation);
      for (const { atMs, worker, series, samples, job } of metrics) {
        for (const each of series) addMetric.run([atMs, worker, JSON.stringify({ ...each, job })]);
        for (const { sample, name, value } of samples)
          addSampleMetric.run([sample, atMs, JSON.stringify(name), JSON.stringify(value)]);
      }
      db.exec('COMMIT');
    } catch (error) {
      if (db.inTransaction) db.exec('ROLLBACK');
      throw error;
    }
  };
}

function observationWriter(db: Db): (observation: Observation) => void {
  const addReading = db.prepare('INSERT INTO readings VALUES (?, ?)');
  const addSecond = db.prepare('INSERT INTO pulses VALUES (?, ?)');
  const addLoad = db.prepare('INSERT INTO server_loads VALUES (?, ?, ?)');
  const raisePeak = db.prepare(`INSERT INTO job_memory VALUES (?, ?, ?)
    ON CONFLICT DO UPDATE SET peak_gpu_memory_mb = max(peak_gpu_memory_mb, excluded.peak_gpu_memory_mb)`);
  const setTokens = db.prepare(`UPDATE attempts
    SET input_tokens = coalesce(input_tokens, ?), output_tokens = ?, first_chunk_tokens = ?, token_source = 'tokenizer'
    WHERE sample = ? AND attempt = ?`);
  return (each) => {
    if (each.type === 'reading') addReading.run([each.reading.timestamp * 1000, JSON.stringify(each.reading)]);
    else if (each.type === 'second') addSecond.run([each.atMs, JSON.stringify(each.stats)]);
    else if (each.type === 'server') addLoad.run([each.atMs, each.worker, JSON.stringify(each.load)]);
    else if (each.type === 'tokens')
      setTokens.run([each.inputTokens, each.outputTokens, each.firstChunkTokens, each.sample, each.attempt]);
    else raisePeak.run([each.sample, each.attempt, each.gpuMemoryMb]);
  };
}

function columnsOf(attempt: Attempt): unknown[] {
  const reply = attempt.end?.reply;
  return [
    attempt.sample,
    attempt.attempt,
    attempt.row,
    attempt.stage,
    attempt.worker,
    attempt.end?.status,
    attempt.disturbed ? 1 : 0,
    attempt.plannedMs,
    attempt.issuedMs,
    reply?.sentMs,
    reply?.endedMs,
    reply?.inputTokens,
    reply?.outputTokens,
    reply?.firstChunkTokens,
    reply?.tokenSource,
    reply?.cachedTokens,
    reply?.askedTokens,
    reply?.firstChunkLength,
    reply?.exitCode,
    attempt.log,
    reply?.error && JSON.stringify(reply.error, ['kind', 'message']),
    reply && blobOf(reply.chunkMs),
    withoutImageData(attempt.input),
    reply?.output,
    reply?.decodeMs,
    reply?.hiddenTokens,
    attempt.gpus && JSON.stringify(attempt.gpus),
    attempt.place?.conversation,
    attempt.place?.turn,
    attempt.place?.turns,
    attempt.group,
    reply?.reasoningLength,
    reply?.inputCount,
    attempt.host,
    reply?.timingSource,
    reply?.mergedChunks,
    reply?.mergedFirstChunks,
  ].map((value) => value ?? null);
}

/** Keeps a short table of the slowest samples. An index of all latencies would dirty a page of the file for each. */
function slowestWriter(db: Db): (attempts: Attempt[]) => void {
  const add = db.prepare('INSERT OR REPLACE INTO slowest VALUES (?, ?, ?)');
  const last = db
    .prepare(`SELECT latency_ms FROM slowest ORDER BY latency_ms DESC LIMIT 1 OFFSET ${SLOWEST_KEPT - 1}`)
    .raw();
  const trim = db.prepare('DELETE FROM slowest WHERE latency_ms < ?');
  let thresholdMs = 0;
  return (attempts) => {
    let added = false;
    for (const { sample, attempt, disturbed, end } of attempts) {
      if (end?.status !== 'completed' || end.reply.sentMs === null || disturbed || sample < 0) continue;
      const latencyMs = end.reply.endedMs - end.reply.sentMs;
      if (latencyMs <= thresholdMs) continue;
      add.run([sample, attempt, latencyMs]);
      added = true;
    }
    if (!added) return;
    [thresholdMs = 0] = (last.get() as number[] | undefined) ?? [];
    trim.run([thresholdMs]);
  };
}
