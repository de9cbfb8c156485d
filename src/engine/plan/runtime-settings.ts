import { cpus, hostname, release, totalmem } from 'node:os';
import { SampleQueue } from '../load/sample-queue.js';
import type { SessionEvent } from '../protocol/events.js';
import type { Plan, WorkersPlan } from '../protocol/plan.js';
import type { GpuInventory } from '../telemetry/gpu/source.js';
import { packageVersion } from '../util/package-files.js';
import { shellWords } from '../util/text.js';
import { commandLine } from '../workers/config-command.js';
import { commandOf } from './cluster-options.js';
import type { Settings } from './options.js';
import type { Prepared } from './plan.js';
import { withParams } from './server-grid.js';
import { planOpenAi } from './target.js';
import { workerEnv } from './workers.js';

/** The part of `runtime_settings.json` that `continue` reads back. Its secrets are redacted. */
export interface RuntimeSettings {
  plan: Plan;
  /** The session's original settings and directory, or `null` if a program supplied parts of its own. */
  start: { settings: Settings; cwd: string } | null;
  machine: { host: string; nodes?: string[]; slurm_job?: string | null; gpus: unknown[] } & Record<string, unknown>;
}

export function runtimeSettings(
  { plan, secrets, repeatable }: Prepared,
  cwd: string,
  model: string | null,
  gpus: GpuInventory | null,
  cluster?: { nodes: string[]; slurm_job: string | null },
): RuntimeSettings & Record<string, unknown> {
  const { length } = plan;
  const { settings } = secrets;
  const firstParams = plan.grid?.configs[0]?.params;
  const readable = gpus === null || gpus.kind === 'unavailable' ? null : gpus;
  return {
    min_duration_ms: length.min_duration_ms,
    max_duration_ms: length.max_duration_ms,
    n_samples_from_dataset: plan.data.rows,
    n_samples_to_issue: length.samples,
    min_sample_count: length.min_samples,
    total_samples_to_issue: plannedSamples(plan),
    model,
    seed: plan.seed,
    plan: {
      ...plan,
      workers: storedWorkers(plan, settings),
      hooks: { on_fail: settings['on-fail'] ?? null, on_end: settings['on-end'] ?? null },
      target:
        plan.target.kind === 'openai'
          ? planOpenAi(firstParams ? withParams(settings, firstParams) : settings, process.env)
          : plan.target,
    },
    start: repeatable ? { settings, cwd } : null,
    machine: {
      host: hostname(),
      ...cluster,
      cpu: cpus()[0]?.model ?? null,
      cpu_count: cpus().length,
      memory_total_mb: Math.round(totalmem() / 2 ** 20),
      gpus: (readable?.devices ?? []).map(({ id, host, name, uuid }) => ({ gpu_id: id, host, name, uuid })),
      driver: readable?.kind === 'nvidia' ? readable.driver : null,
      versions: {
        benchtop: packageVersion(),
        node: process.versions.node,
        kernel: release(),
      },
    },
  };
}

/** Stores what the report needs from the plan, because the report is built from events.db alone. */
export function openingEvent(session: string, { plan, secrets }: Prepared): SessionEvent {
  const { model, simulated, steps, slo, grid, gpu_price } = plan;
  const workers = storedWorkers(plan, secrets.settings);
  const command = secrets.settings.command ? shellWords(secrets.settings.command) : null;
  return {
    type: 'opened',
    session,
    model,
    simulated,
    steps,
    slo,
    command,
    gpu_price,
    grid: grid && {
      rank: grid.rank,
      configs: grid.configs.map((config) => ({
        params: config.params,
        gpus: config.gpus,
        command: commandLine(workers, config),
      })),
    },
    planned: plannedSamples(plan),
    // A pool's GPUs are the session's only while its jobs are seen on them.
    gpus: plan.workers.gpus.map((gpus) => (plan.gpu_pool ? [] : gpus)),
  };
}

/** The workers' plan has its secrets redacted if the settings have. */
function storedWorkers({ workers }: Plan, settings: Settings): WorkersPlan {
  return {
    ...workers,
    command: commandOf(settings),
    ...(workers.follower_args && { follower_args: settings['follower-args'] ?? [] }),
    launcher: settings.launcher ?? [],
    env: workerEnv(settings),
  };
}

/** A grid plans no number, since a configuration may fail or run a step again. */
function plannedSamples({ length, steps, grid }: Plan): number | null {
  const each = grid ? null : new SampleQueue(length).planned;
  if (each === null || steps === null) return each;
  return 'levels' in steps ? each * steps.levels.length : null;
}
