import { delimiter } from 'node:path';
import type { WorkerSpec } from '../hosts/host.js';
import { portableEnv } from '../hosts/node-env.js';
import { type GpuId, gpuHost } from '../protocol/gpu-id.js';
import type { JobCommand } from '../protocol/jobs.js';
import type { ConfigPlan, Plan } from '../protocol/plan.js';
import { fill } from '../util/placeholders.js';
import { configValues, totalGpuCount } from './config-command.js';

/** What a kind of target needs of its workers. */
export interface TargetNeeds {
  /** Where each worker's server listens. A single URL with `{port}` serves for all of them. */
  urls?: string[];
  readyLine?: string;
  /** A folder to put first on `PYTHONPATH`. */
  pythonPath?: string;
}

/** What the commands of all workers of a session are made from. */
export interface CommandContext {
  plan: Plan;
  /** Returns the configuration that the workers are started for. */
  config(): ConfigPlan;
  needs: TargetNeeds;
  /** The variables that pin a process to these GPUs, which are all on one host. */
  pinning(gpus: GpuId[], inherited: NodeJS.ProcessEnv): Record<string, string>;
  /** Where a worker sends its iteration records, if they are wanted. */
  iterationAddress(worker: string): string | null;
}

export interface CommandRequest {
  index: number;
  /** The words before the command. */
  launcher: string[];
  values: ReadonlyMap<string, string>;
  /** A job may have these in place of its worker's GPUs and the session's command. */
  gpus?: GpuId[];
  command?: JobCommand;
}

/** Returns a worker's process on each of its hosts, with rank 0 first. Placeholders without a value stay as they are. */
export function workerCommands(context: CommandContext, request: CommandRequest): WorkerSpec[] {
  const { index, launcher, command: added } = request;
  const { workers } = context.plan;
  const config = context.config();
  const hosts = config.hosts?.[index] ?? [undefined];
  const worker = `w${index}`;
  const iterations = context.iterationAddress(worker);
  return hosts.map((host, rank) => {
    const gpus = (request.gpus ?? config.gpus[index] ?? []).filter((id) => gpuHost(id) === host);
    const ofGroup = workers.follower_args && { nnodes: String(hosts.length), node_rank: String(rank) };
    const own = Object.entries({ worker, iteration_address: iterations ?? '', ...ofGroup });
    const values = new Map([totalGpuCount(config, index), ...request.values, ...configValues(config, gpus), ...own]);
    const inherited = added?.env ?? process.env;
    // `--env` belongs to the session's own command, whose placeholders an added command has no values for.
    const variables = Object.entries(added ? {} : workers.env);
    const env: Record<string, string> = {
      // Python holds back its output when that is a pipe, and TensorFlow floods it.
      PYTHONUNBUFFERED: inherited.PYTHONUNBUFFERED ?? '1',
      TF_CPP_MIN_LOG_LEVEL: inherited.TF_CPP_MIN_LOG_LEVEL ?? '1',
      ...(iterations === null ? {} : { BENCHTOP_ITERATION_ADDRESS: iterations }),
      ...Object.fromEntries(variables.map(([name, value]) => [name, fill(value, values)])),
      ...(gpus.length > 0 ? context.pinning(gpus, inherited) : {}),
    };
    const { pythonPath } = context.needs;
    if (pythonPath !== undefined)
      env.PYTHONPATH = [pythonPath, env.PYTHONPATH ?? process.env.PYTHONPATH].filter(Boolean).join(delimiter);
    const words = added ? [] : [...(workers.command ?? []), ...(rank > 0 ? (workers.follower_args ?? []) : [])];
    const argv = [...launcher, ...words].map((word) => fill(word, values));
    const spec = { worker, host, argv, env, cwd: workers.cwd, log: null };
    if (added === undefined) return spec;
    // On a node, the node's own variables fill in for those that belong to the machine of whoever added the job.
    const carried = host === undefined ? added.env : portableEnv(added.env);
    return {
      ...spec,
      argv: [...argv, ...added.argv],
      cwd: added.cwd,
      env: { ...carried, ...env },
      extendEnv: host !== undefined,
    };
  });
}
