import { GpuReservations } from '../hosts/gpu-reservations.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { configOf, type OpenAiPlan, type Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { REDACTED } from '../secrets/redactor.js';
import { requestBody } from '../targets/apis/adapters.js';
import { requestHeaders } from '../targets/http/request-headers.js';
import { requestLocation } from '../targets/http/url.js';
import type { GpuInventory } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { makeRuntimeDir, removeRuntimeDir } from '../util/runtime-dir.js';
import { shellWords } from '../util/text.js';
import { workerCommands } from '../workers/worker-command.js';
import { assumedNodes } from './assumed-nodes.js';
import { checkProgram } from './check-command.js';
import { clusterFlagOf } from './cluster-options.js';
import { gpuNeedOf } from './gpu-needs.js';
import { wantsGpus } from './gpus.js';
import type { Launch } from './launch.js';
import { openSessionSampler } from './open-sampler.js';
import { type Prepared, prepare } from './plan.js';
import { runtimeSettings } from './runtime-settings.js';
import { findSecrets } from './secrets.js';
import { workerNeeds } from './target.js';

const NODES_ASSUMED: Warning = {
  code: 'nodes_assumed',
  message: 'A dry run asks no node, so the nodes and GPUs in this plan are only an example.',
};

/** What a session would do. Its secrets are redacted. */
interface DryRun {
  plan: Plan;
  /** Where the nodes would come from, or `null` for a session on this machine. */
  nodes: string | null;
  /** The command of each worker, as it could be typed into a shell. For jobs, it has the first sample's values. */
  commands: { worker: string; line: string }[];
  /** This is `null` for jobs, whose command is all there is. */
  request: { head: string[]; body: unknown } | null;
  warnings: Warning[];
  /** Why the workers' program cannot be run here. The plan may be meant for another machine. */
  refusal: UsageError | null;
}

/** Checks and plans everything as a start would, but starts no worker, sends no request and makes no folder. */
export async function planDryRun(launch: Launch): Promise<DryRun> {
  const cluster = clusterFlagOf(launch.settings) && assumedNodes(launch.settings);
  const inventory = wantsGpus(launch.settings) && !cluster ? await listGpus(launch) : null;
  const prepared = await prepare(
    launch,
    async () => inventory ?? { kind: 'unavailable', reason: 'none was asked for' },
    {},
    { cluster, findProgram: () => undefined, reserve: (device) => new GpuReservations().isAvailable(device) },
  ).catch((error: unknown) => {
    throw error instanceof UsageError
      ? new UsageError(findSecrets(launch.settings, process.env).redact(error.message))
      : error;
  });
  try {
    const found = [
      ...(cluster ? [NODES_ASSUMED] : []),
      ...prepared.warnings,
      ...(await prepared.ready(configOf(prepared.plan).model)),
    ];
    const warnings = found.map(({ code, message }) => ({ code, message: prepared.secrets.redact(message) }));
    const { plan } = runtimeSettings(prepared, process.cwd(), prepared.plan.model, inventory);
    const commands = commandsOf(plan, prepared);
    return {
      plan,
      nodes: describeNodes(prepared),
      commands,
      request: requestOf(plan, prepared),
      warnings,
      refusal: cluster ? null : refusalOf(prepared),
    };
  } finally {
    prepared.dataset.close();
  }
}

function describeNodes({ secrets }: Prepared): string | null {
  const { salloc, slurm, hosts } = secrets.settings;
  if (salloc) return `a new Slurm allocation: ${secrets.redact(shellWords(['salloc', ...salloc]))}`;
  if (slurm) return 'the current Slurm allocation';
  return hosts ? `${hosts.join(', ')}, through ssh` : null;
}

function refusalOf({ plan, secrets }: Prepared): UsageError | null {
  try {
    checkProgram(plan.workers);
    return null;
  } catch (error) {
    if (error instanceof UsageError) return new UsageError(secrets.redact(error.message));
    throw error;
  }
}

async function listGpus(launch: Launch): Promise<GpuInventory> {
  const runtimeDir = makeRuntimeDir();
  const sampler = openSessionSampler(launch, runtimeDir, {});
  try {
    return await sampler.inventory();
  } finally {
    await sampler.close();
    removeRuntimeDir(runtimeDir);
  }
}

function commandsOf(plan: Plan, { dataset, secrets, pinning }: Prepared): DryRun['commands'] {
  if (plan.workers.command === null) return [];
  const config = configOf(plan);
  const surroundings = {
    plan,
    config: () => config,
    needs: workerNeeds(plan.target),
    pinning,
    iterationAddress: () => (plan.telemetry.iteration_log ? '{iteration_address}' : null),
  };
  const jobs = plan.target.kind === 'command';
  const pooledGpus = (sample: number): GpuId[] | undefined =>
    plan.gpu_pool
      ? plan.workers.gpus.flat().slice(0, gpuNeedOf(plan.gpu_pool, dataset.rowFor(sample).row).gpus)
      : undefined;
  return config.gpus.slice(0, plan.gpu_pool ? 1 : (jobs && plan.length.samples) || undefined).flatMap((_, index) => {
    const words: Record<string, string> = jobs ? { ...dataset.rowFor(index).row.words, sample: String(index) } : {};
    const request = {
      index,
      launcher: plan.workers.launcher,
      values: new Map(Object.entries(words)),
      gpus: pooledGpus(index),
    };
    return workerCommands(surroundings, request).map(({ worker, host, env, argv }) => {
      const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWords([value])}`);
      const line = secrets.redact([...variables, shellWords(argv)].join(' '));
      return { worker: host === undefined ? worker : `${worker} on ${host}`, line };
    });
  });
}

function requestOf(plan: Plan, { dataset }: Prepared): DryRun['request'] {
  const { target } = plan;
  if (target.kind === 'command') return null;
  const { row } = dataset.rowFor(0);
  if (target.kind !== 'openai') return { head: [], body: row.input };
  return {
    head: headOf(target),
    body: requestBody(target, row.model ?? configOf(plan).model ?? '(the one that the server lists)', row),
  };
}

function headOf(target: OpenAiPlan): string[] {
  const address = target.urls[0] ?? 'http://127.0.0.1:{port}';
  // An address must have a number for a port to be read.
  const { origin, path } = requestLocation(target, address.replace(':{port}', ':1'), 0);
  const variables = [target.api_key_env, ...Object.values(target.header_env)];
  const hidden = Object.fromEntries(variables.map((name) => [name, REDACTED]));
  const headers = Object.entries(requestHeaders(target, hidden)).map(([name, value]) => `${name}: ${value}`);
  return [`POST ${address.includes(':{port}') ? origin.replace(/:1$/, ':{port}') : origin}${path}`, ...headers];
}
