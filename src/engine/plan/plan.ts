import { randomInt } from 'node:crypto';
import { basename } from 'node:path';
import type { FileRecord } from '../datasets/file-record.js';
import { type GpuId, gpuHost, gpuIndex } from '../protocol/gpu-id.js';
import type { Plan, WorkersPlan } from '../protocol/plan.js';
import type { Target } from '../targets/target.js';
import type { GpuDevice, GpuInventory } from '../telemetry/gpu/source.js';
import { placeholdersIn } from '../util/placeholders.js';
import { oneLine } from '../util/text.js';
import { pinningEnv } from '../workers/gpu-choice.js';
import { checkProgram } from './check-command.js';
import { checkClusterOptions } from './cluster-options.js';
import { planConfigs, withMostGpus } from './configs.js';
import { planConversations, samplesPerPass } from './conversations.js';
import { type OpenedData, openData } from './dataset.js';
import { isDefaultQueue } from './default-queue.js';
import { checkDatasetFits } from './gpu-needs.js';
import { planGpus, planNodeGpus } from './gpus.js';
import { checkGroups } from './groups.js';
import { planHooks } from './hooks.js';
import { checkJobList, commandsName, hasRows, withShell } from './job-options.js';
import { planJobOutput } from './job-output.js';
import type { Launch } from './launch.js';
import { checkCombination, limitOr, planLength, planLoad, planSinglePass } from './load.js';
import type { PlanNodes } from './node-gpus.js';
import type { Settings } from './options.js';
import { planReplicas, type Replica } from './replicas.js';
import { findSecrets, type Secrets } from './secrets.js';
import { listParams, withParams } from './server-grid.js';
import { planSlo, planSteps, withFirstStep } from './slo-and-steps.js';
import { planTarget } from './target.js';
import { checkTargetOptions, commandTexts, targetKind } from './target-kind.js';
import { planWarnings } from './warnings.js';

const OWN_DATASET = '(given by the program)';

/** The parts that a program using the library may supply instead of benchtop's own. */
export interface OwnParts {
  records?: Iterable<FileRecord>;
  target?: Target;
  /** When each sample is due, in milliseconds from the start. */
  schedule?: Iterator<number>;
}

export interface Prepared extends OpenedData {
  plan: Plan;
  /** The machine's GPUs are listed already if the workers are pinned. */
  inventory: GpuInventory | null;
  /** Returns the variables that pin a process to these GPUs, which are all on one host. */
  pinning(gpus: GpuId[], inherited: NodeJS.ProcessEnv): Record<string, string>;
  /** The session's GPUs, as they were when it chose them. */
  gpuDevices: GpuDevice[];
  secrets: Secrets;
  replicas: Replica[];
  /** The settings alone are enough to run the session again. */
  repeatable: boolean;
}

export interface PrepareOptions {
  findProgram?(workers: WorkersPlan): void | Promise<void>;
  /** The workers run on these nodes, and not on this machine. */
  cluster?: PlanNodes;
  /** Reserves a GPU. It returns false if another session has it. */
  reserve?(device: GpuDevice): boolean;
}

/** Turns settings into a plan, and refuses whatever can be known to be wrong before anything starts. */
export async function prepare(
  launch: Launch,
  inventory: () => Promise<GpuInventory>,
  own: OwnParts = {},
  { findProgram = checkProgram, reserve = () => true, cluster }: PrepareOptions = {},
): Promise<Prepared> {
  const { label, simulated } = launch;
  // A program's own rows count as a dataset wherever the other options care whether there is one.
  const given = own.records ? { ...launch.settings, dataset: OWN_DATASET } : withShell(launch.settings);
  const steps = planSteps(given);
  const kind = own.target ? 'custom' : targetKind(given);
  const listed = listParams(given, kind);
  // All configurations have the same options, so those of the first stand for them in the checks.
  const settings = withFirstStep(listed[0] ? withParams(given, listed[0]) : given, steps);
  checkTargetOptions(settings, kind);
  checkClusterOptions(settings, kind, planTelemetry(settings).iteration_log);
  checkJobList(settings, kind);
  checkCombination(settings);
  const target = planTarget(settings, kind);
  const replicas = planReplicas(settings);
  const largest = withMostGpus(settings, listed);
  const gpus = await (cluster ? planNodeGpus(largest, cluster) : planGpus(largest, inventory, reserve));
  const { workers, model, grid } = planConfigs(settings, listed, target, gpus);
  await findProgram(workers);
  const load = planLoad(settings, kind, workers.gpus.length, own.schedule !== undefined);
  const slo = planSlo(settings, kind);
  const conversations = planConversations(settings);
  const jobOutput = planJobOutput(settings);
  const seed = settings.seed ?? randomInt(2 ** 31);
  const opened = await openData({ ...launch, settings }, { target, workers, seed }, own.records);
  const { dataset, data, tokenizer, ready, reshape } = opened;
  const jobs = kind === 'command';
  const perPass = samplesPerPass(dataset, settings);
  const plan: Plan = {
    name: sessionName(settings, label, { model, workers, target }),
    seed,
    model,
    ...(opened.labels?.models.size && { row_models: [...opened.labels.models] }),
    simulated,
    verbose: settings.verbose ?? false,
    events_csv: settings['events-csv'] ?? false,
    workers,
    grid,
    gpu_price: settings['gpu-price'],
    gpu_pool: gpus.pool,
    target,
    data,
    conversations: conversations && { ...conversations, mean_turns: perPass / dataset.size },
    load,
    steps,
    slo,
    group_by: settings['group-by'] ?? null,
    ...(typeof settings.warmup === 'object'
      ? { warmup: 0, warmup_ms: settings.warmup.ms }
      : { warmup: settings.warmup ?? 0 }),
    length:
      (jobs && hasRows(settings)) || load.mode === 'replay'
        ? planSinglePass(settings, perPass)
        : planLength(settings, perPass),
    patience: {
      timeout_ms: limitOr(settings.timeout, jobs ? null : 600_000),
      drain_timeout_ms: limitOr(settings['drain-timeout'], jobs ? null : 300_000),
      retries: settings.retries ?? 0,
      max_error_rate: settings['max-error-rate'] ?? 0,
    },
    telemetry: planTelemetry(settings),
    job_output: jobOutput,
    hooks: planHooks(settings),
  };
  if (isDefaultQueue(workers)) plan.length.samples = 0;
  const warnings = [...gpus.warnings, ...opened.warnings];
  try {
    checkGroups(plan, settings, opened);
    warnings.push(...planWarnings(plan, settings, gpus));
    if (gpus.pool) checkDatasetFits(gpus.pool, gpus.devices, dataset, plan.length.samples ?? 1);
  } catch (error) {
    dataset.close();
    throw error;
  }
  const repeatable = Object.values(own).every((part) => part === undefined);
  return {
    plan,
    inventory: gpus.inventory,
    pinning(ids, inherited) {
      const node = cluster?.nodes.find(({ name }) => name === gpuHost(ids[0] ?? 0));
      const listed = node?.inventory ?? gpus.inventory;
      return listed === null ? {} : pinningEnv(ids.map(gpuIndex), listed, node?.env ?? inherited);
    },
    gpuDevices: gpus.devices,
    dataset,
    secrets: findSecrets(given, process.env),
    replicas,
    repeatable,
    warnings,
    tokenizer,
    ready,
    reshape,
  };
}

export function planTelemetry(settings: Settings): Plan['telemetry'] {
  return {
    iteration_log:
      settings['iteration-log'] === true || placeholdersIn(commandTexts(settings)).includes('iteration_address'),
    gpu_subsamples: settings['gpu-subsamples'] ?? 5,
    gpu_subsample_interval_ms: settings['gpu-subsample-interval'] ?? 200,
  };
}

function sessionName(
  settings: Settings,
  label: string | null,
  { model, workers, target }: Pick<Plan, 'model' | 'workers' | 'target'>,
): string {
  const hosts = (): string[] => (target.kind === 'openai' ? target.urls.map((url) => new URL(url).host) : []);
  const named = settings.name ?? label ?? commandsName(settings);
  return oneLine(named ?? (model === null ? nameOf(workers.command ?? hosts()) : basename(model)), 100) || 'run';
}

/** A script's name makes a better session name than its interpreter's. */
function nameOf(command: string[]): string {
  const script = command.find((word) => /^[^\s{}]+\.(py|sh|mjs|js|R|jl)$/.test(word));
  return script === undefined ? basename(command[0] ?? '') : basename(script).replace(/\.\w+$/, '');
}
