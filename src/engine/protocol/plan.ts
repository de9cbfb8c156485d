import type { IntegerRange } from '../util/values.js';
import type { RankMetric } from './figure-keys.js';
import type { GpuId } from './gpu-id.js';
import type { Load, Steps } from './load.js';
import type { MetricPattern } from './metrics.js';
import type { Slo } from './slo.js';

export const API_NAMES = ['chat', 'completions', 'responses', 'messages', 'embeddings', 'rerank'] as const;
export type ApiName = (typeof API_NAMES)[number];

export interface OpenAiPlan {
  kind: 'openai';
  /** The address of each running server, or where the workers' servers listen. */
  urls: string[];
  /** For each URL, the path and query of the endpoint that it names, if it names one. Plans of format 1 lack this. */
  paths?: (string | null)[];
  api: ApiName;
  api_key_env: string | null;
  headers: Record<string, string>;
  /** For each header's name, the variable that holds its value. */
  header_env: Record<string, string>;
  extra_body: Record<string, unknown>;
  max_tokens: number | null;
  ignore_eos: boolean;
  stream: boolean;
}

export interface TorchServePlan {
  kind: 'torchserve';
  /** The model's folder, as an absolute path. */
  folder: string;
  handler: string;
}

/** `custom` is a target that a program brought through the library. */
export type TargetPlan = OpenAiPlan | TorchServePlan | { kind: 'command' | 'socket' | 'custom' };

export type TargetKind = TargetPlan['kind'];

export interface WorkersPlan {
  /** The command with its placeholders, or `null` if the servers already run. */
  command: string[] | null;
  /** Words to put before the command, if they work on this machine. */
  launcher: string[];
  cwd: string;
  env: Record<string, string>;
  /** The GPUs of each worker, so its length is the number of workers. */
  gpus: GpuId[][];
  /** In a session on several machines, these are the nodes of each worker, with rank 0 first. */
  hosts?: string[][];
  /** This is there with `--nodes-per-worker`. The command gets these words on every node of a worker but its first. */
  follower_args?: string[];
  ready_line: string | null;
  ready_timeout_ms: number | null;
  restarts: number;
  /** The wait between SIGTERM and SIGKILL. With `null`, it depends on why a worker is ended. */
  grace_ms: number | null;
}

/** Jobs take their GPUs as they start. Each worker then stands for one GPU that may be used. */
export interface GpuPoolPlan {
  max_gpus: number;
  gpus_per_job: number | { column: string };
  memory_mb: number | { column: string } | null;
}

export interface ConversationPlan {
  think_ms: [least: number, most: number];
  /** The turns of a synthetic conversation. It is `null` for those from a file. */
  turns: IntegerRange | null;
  /** The mean over the dataset's conversations. */
  mean_turns: number;
}

export interface DataPlan {
  /** The dataset or the file of commands. A grid has rows but no file. */
  file: string | null;
  /** A hash of the rows, by which `continue` knows that they are the same. It is `null` if there are no rows. */
  digest: string | null;
  /** With `--group-by` a column, this hash leaves out the groups, which `compare` does not count as part of a workload. */
  ungrouped_digest?: string;
  column: string | null;
  /** How many of the dataset's rows are used. */
  rows: number;
  shuffle: boolean;
  /** What the samples are made of, as a phrase. */
  detected: string;
  /** Its rows give lengths and shared blocks in place of text. */
  traced: boolean;
  /** The length of a synthetic prompt, after its prefix. */
  input_tokens: IntegerRange | null;
  prefix_tokens: number;
  output_tokens: IntegerRange | null;
  /** These are present only if requests are batches, or have synthetic images. */
  batch_size?: number;
  images?: number;
  image_size?: [width: number, height: number];
  /** What `--tokenizer` names, which may be `none`. With `null`, the model's is tried. */
  tokenizer: string | null;
}

/** Issuing ends after `samples`, or else once both minimums are met; and in any case at `max_duration_ms`. */
export interface LengthPlan {
  samples: number | null;
  min_duration_ms: number | null;
  max_duration_ms: number | null;
  min_samples: number | null;
}

export interface JobOutputPlan {
  metrics: MetricPattern[];
  /** A job that is silent for this long, with its GPUs idle, gets a warning. */
  stall_ms: number | null;
}

/** The shell commands of `--on-fail` and `--on-end`. */
export interface HooksPlan {
  on_fail: string | null;
  on_end: string | null;
}

/** One value for each name in `--grid`. */
export type Params = Record<string, string>;

/** What may differ between the configurations of a grid, apart from the lengths of the requests. */
export interface ConfigPlan {
  params: Params;
  model: string | null;
  /** The GPUs of each worker. */
  gpus: GpuId[][];
  hosts?: string[][];
}

export interface GridPlan {
  configs: ConfigPlan[];
  rank: RankMetric;
}

/** Returns one of a grid's configurations, or the only one of any other session. */
export function configOf({ grid, model, workers }: Plan, config = 0): ConfigPlan {
  return grid?.configs[config] ?? { params: {}, model, gpus: workers.gpus, hosts: workers.hosts };
}

/** A session's settings with every default applied. The plan is stored in `runtime_settings.json`. */
export interface Plan {
  name: string;
  seed: number;
  model: string | null;
  /** If the rows choose their models, these are the first thousand of them, and `model` is `null`. */
  row_models?: string[];
  simulated: boolean;
  verbose: boolean;
  events_csv: boolean;
  /** In a grid, `gpus` is that of the configuration with the most workers. */
  workers: WorkersPlan;
  /** This is there if `--grid` lists server configurations. `data` then describes the first. */
  grid?: GridPlan;
  gpu_price?: number;
  /** Plans of older sessions lack this. */
  gpu_pool?: GpuPoolPlan | null;
  target: TargetPlan;
  data: DataPlan;
  /** This is there if each row is a conversation, whose turns are the samples. */
  conversations?: ConversationPlan;
  /** In a sweep or a search, this is the load of the first step. */
  load: Load;
  /** `length` applies to each step. */
  steps: Steps | null;
  slo: Slo | null;
  /** This is `worker`, `turn` or a column. Plans of older sessions lack it. */
  group_by?: string | null;
  /** Samples that run first and are in no figure. */
  warmup: number;
  /** This is there if the warm-up lasts for a time instead. */
  warmup_ms?: number;
  length: LengthPlan;
  patience: { timeout_ms: number | null; drain_timeout_ms: number | null; retries: number; max_error_rate: number };
  telemetry: { iteration_log: boolean; gpu_subsamples: number; gpu_subsample_interval_ms: number };
  /** The plans of older sessions lack these two. */
  job_output?: JobOutputPlan;
  hooks?: HooksPlan;
}
