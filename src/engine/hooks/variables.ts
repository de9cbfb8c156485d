import { join } from 'node:path';
import type { Attempt } from '../protocol/attempt.js';
import { gpuIndex } from '../protocol/gpu-id.js';
import { FILES } from '../protocol/session-folder.js';
import type { Snapshot, WorkerView } from '../protocol/snapshot.js';
import { paramsOf } from '../store/job-table.js';
import { pluralize } from '../util/format.js';
import { parseExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';

/** Linux refuses to start a program with a variable of over 128 KiB, and a character may take three bytes. */
const MAX_LENGTH = 40_000;

/** Every hook gets every variable, so that none is inherited and `set -u` is safe. */
const EMPTY = {
  EVENT: null,
  MESSAGE: null,
  WORKER: null,
  JOB: null,
  PARAMS: null,
  ATTEMPTS: null,
  GPUS: null,
  ERROR_KIND: null,
  ERROR: null,
  EXIT_CODE: null,
  LOG: null,
  REPORT: null,
};

type Details = Partial<Record<keyof typeof EMPTY, string | number | null>>;

/** The part of a snapshot that every hook is told. A failure on a node names that node as its host. */
export type SessionFacts = Pick<Snapshot, 'session' | 'folder' | 'host' | 'state' | 'samples'> & {
  workers?: Pick<WorkerView, 'id' | 'host'>[];
};

export function jobVariables(facts: SessionFacts, attempt: Attempt): Record<string, string> {
  const { error = null, exitCode = null } = attempt.end?.reply ?? {};
  return variables(
    { ...facts, host: attempt.host ?? facts.host },
    {
      EVENT: 'job_failed',
      MESSAGE: `Job ${attempt.sample} of ${facts.session} failed: ${error?.message}`,
      WORKER: attempt.worker,
      JOB: attempt.sample,
      PARAMS: paramsJson(attempt.input),
      ATTEMPTS: attempt.attempt,
      GPUS: attempt.gpus?.map(gpuIndex).join(','),
      ERROR_KIND: error?.kind,
      ERROR: error?.message,
      EXIT_CODE: exitCode,
      LOG: attempt.log && join(facts.folder, attempt.log),
    },
  );
}

export function workerVariables(facts: SessionFacts, worker: string, note: string): Record<string, string> {
  const host = facts.workers?.find(({ id }) => id === worker)?.host ?? facts.host;
  return variables(
    { ...facts, host },
    {
      EVENT: 'worker_died',
      MESSAGE: `Worker ${worker} of ${facts.session} died: ${note}`,
      WORKER: worker,
      ERROR_KIND: 'worker_died',
      ERROR: note,
      LOG: join(facts.folder, FILES.logs, `${worker}.log`),
    },
  );
}

export function endVariables(last: Snapshot, noun: string): Record<string, string> {
  const { completed, failed, cancelled } = last.samples;
  const counts = `${pluralize(completed, noun)} completed, ${failed} failed, ${cancelled} cancelled`;
  return variables(last, {
    EVENT: 'session_ended',
    MESSAGE: `${last.session} has ended (${last.state}): ${counts}`,
    ERROR: last.failure,
    EXIT_CODE: last.exit_code,
    REPORT: join(last.folder, FILES.summary),
  });
}

function variables({ session, folder, host, state, samples }: SessionFacts, details: Details): Record<string, string> {
  const all = {
    ...EMPTY,
    ...details,
    MESSAGE: oneLine(String(details.MESSAGE), 1000),
    SESSION: session,
    FOLDER: folder,
    HOST: host,
    STATE: state,
    COMPLETED: samples.completed,
    FAILED: samples.failed,
    CANCELLED: samples.cancelled,
    QUEUED: samples.queued,
  };
  const textOf = (value: unknown): string =>
    String(value ?? '')
      .replaceAll('\0', '')
      .slice(0, MAX_LENGTH);
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [`BENCHTOP_${name}`, textOf(value)]));
}

/** Long values are cut until the JSON fits, so that it stays valid. */
function paramsJson(input: string): string | null {
  const params = Object.entries(paramsOf(parseExact(input)));
  for (let limit = MAX_LENGTH; limit >= 1; limit = Math.floor(limit / 2)) {
    const cut = params.map(([name, value]) => [name, value.length > limit ? `${value.slice(0, limit)}…` : value]);
    const json = JSON.stringify(Object.fromEntries(cut));
    if (json.length <= MAX_LENGTH) return json;
  }
  return null;
}
