import { readFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { describeLoad } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import { FILES, type SessionManifest } from '../protocol/session-folder.js';
import { NO_READINGS, type Snapshot, type WorkerView } from '../protocol/snapshot.js';
import { orNull } from '../util/system-files.js';
import { readDatabaseSummary } from './database-summary.js';
import { exitCodeOf, interrupted } from './final-snapshot.js';
import { DamagedManifestError, isSessionFolder, readManifest, readSummary } from './manifest.js';

const NO_PERCENTILES = { p50: null, p99: null };

/** Reads the manifest of a session that has no engine. A damaged one is rebuilt from the folder's other files. */
export function readOrRecoverManifest(folder: string): SessionManifest {
  try {
    return readManifest(folder);
  } catch (error) {
    if (!(error instanceof DamagedManifestError && isSessionFolder(folder))) throw error;
    const nobody = { pid: 0, start_ticks: 0 };
    return { format: 1, pid_space: '', engine: nobody, family: null, runtime_dir: '', snapshot: recover(folder) };
  }
}

function recover(folder: string): Snapshot {
  const summary = readSummary(folder);
  const database = orNull(() => readDatabaseSummary(folder, false));
  const stored = orNull(() => JSON.parse(readFileSync(join(folder, FILES.settings), 'utf8')));
  const plan: Plan | undefined = stored?.plan;
  const session = summary?.session || database?.opened?.session || basename(folder);
  const { issued = 0, completed = 0, failed = 0 } = (summary ?? database)?.samples ?? {};
  const planned: number | null = stored?.total_samples_to_issue ?? null;
  const end = summary ?? database?.ended;
  const snapshot: Snapshot = {
    session,
    name: plan?.name ?? session,
    state: end?.outcome ?? 'interrupted',
    failure: end?.failure ?? null,
    exit_code: null,
    folder,
    host: stored?.machine?.host ?? hostname(),
    started_at: database?.opened?.atMs ?? statSync(folder).mtimeMs,
    simulated: plan?.simulated ?? false,
    target: plan?.target.kind ?? 'custom',
    model: summary?.model ?? plan?.model ?? null,
    load: plan ? describeLoad(plan.load) : 'unknown load',
    elapsed_s: summary?.duration_s ?? 0,
    samples: {
      planned,
      queued: Math.max(0, (planned ?? 0) - issued),
      in_flight: 0,
      completed,
      failed,
      cancelled: issued - completed - failed,
    },
    workers: plan?.workers.gpus.map((gpus, index) => downWorker(plan, gpus, index)) ?? [],
    warnings: summary?.warnings ?? [],
    live: {
      samples_per_s: null,
      output_tokens_per_s: null,
      ttft_ms: NO_PERCENTILES,
      tpot_ms: NO_PERCENTILES,
      latency_ms: NO_PERCENTILES,
      history: [],
    },
    sampler: { state: 'unavailable', reason: `${FILES.manifest} was damaged` },
    engine_pid: null,
    iteration_address: null,
    level: null,
    step: null,
    slo: null,
    slo_attainment: null,
    warmup: null,
    progress: null,
    eta_s: null,
    host_use: null,
    last_error: null,
    gpus: [],
    stages: [],
    oldest: [],
  };
  if (snapshot.state === 'interrupted') return interrupted(snapshot);
  return { ...snapshot, exit_code: exitCodeOf(snapshot, plan?.patience.max_error_rate ?? 0, summary) };
}

function downWorker({ workers, target }: Plan, gpus: GpuId[], index: number): WorkerView {
  const id = `w${index}`;
  const remote = workers.command === null;
  const hosts = workers.hosts?.[index] ?? [];
  return {
    ...NO_READINGS,
    id,
    ...(hosts.length > 0 && { host: hosts[0] }),
    ...(hosts.length > 1 && { hosts }),
    gpus,
    remote,
    state: 'down',
    log: remote || CAPABILITIES[target.kind].processPerSample ? null : join(FILES.logs, `${id}.log`),
    pid: null,
    url: null,
    uptime_s: null,
    note: null,
    metrics: {},
    restarts: 0,
    deaths: 0,
    in_flight: 0,
    completed: 0,
    failed: 0,
  };
}
