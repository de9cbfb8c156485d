import { basename } from 'node:path';
import { gpuIdOf } from '../protocol/gpu-id.js';
import { describeSteps, isRamp, isSearch } from '../protocol/load.js';
import type { ConfigPlan, Plan } from '../protocol/plan.js';
import type { Report } from '../protocol/report.js';
import { formatDuration, formatExactShare, pluralize } from '../util/format.js';
import { fill } from '../util/placeholders.js';
import { shellWords } from '../util/text.js';
import type { IntegerRange } from '../util/values.js';
import { LENGTH_PARAMS } from '../wording/config.js';
import { loadName } from './stages.js';

const NATURAL_ORDER = new Intl.Collator('en', { numeric: true }).compare;

/** This is the part of `runtime_settings.json` that a comparison reads. */
interface StoredSettings {
  plan: Plan;
  machine: {
    host: string;
    cpu: string | null;
    cpu_count: number;
    memory_total_mb: number;
    gpus: { gpu_id: number; host?: string; name: string | null }[];
    driver: string | null;
    versions: Record<'benchtop' | 'node' | 'kernel', string>;
  };
}

/** A setup names the settings that can affect results as users know them. A list shows only its differing entries. */
export type Setup = Record<string, string | number | boolean | null | string[]>;

/** Returns a session's settings, or with `config`, those of one configuration of its grid. */
export function setupOf({ plan: whole, machine }: StoredSettings, report: Report, config?: number): Setup {
  const chosen = config === undefined ? undefined : whole.grid?.configs[config];
  const plan = chosen ? withConfig(whole, chosen) : whole;
  const { data, length, patience, telemetry, conversations } = plan;
  const given = plan.workers.gpus.flat();
  const gpus = machine.gpus.filter((gpu) => given.length === 0 || given.includes(gpuIdOf(gpu)));
  const names = gpus.map(({ name }) => name ?? 'unknown');
  return {
    model: chosen?.model ?? report.model,
    simulated: plan.simulated,
    load: loadOf(plan, report),
    ...workersOf(plan),
    ...targetOf(plan),
    dataset: data.file !== null ? basename(data.file) : data.digest ? data.detected : 'synthetic',
    ...(data.file === null && !data.digest
      ? {}
      : { 'dataset rows': data.rows, 'dataset hash': (data.ungrouped_digest ?? data.digest)?.slice(0, 12) ?? null }),
    '--column': data.column,
    '--shuffle': data.shuffle,
    '--input-tokens': range(data.input_tokens),
    '--prefix-tokens': data.prefix_tokens,
    '--output-tokens': range(data.output_tokens),
    '--multi-turn': conversations?.turns === null,
    '--turns': range(conversations?.turns ?? null),
    '--think-time': conversations ? [...new Set(conversations.think_ms)].map(time).join('..') : null,
    '--group-by': plan.group_by ?? null,
    'models of the rows': plan.row_models ?? null,
    '--batch-size': data.batch_size ?? null,
    '--images': data.images ?? null,
    '--image-size': data.image_size?.join('x') ?? null,
    '--tokenizer': data.tokenizer,
    '--warmup': plan.warmup_ms === undefined ? plan.warmup : formatDuration(plan.warmup_ms),
    '--samples': length.samples,
    '--min-samples': length.min_samples,
    ...(length.min_duration_ms === length.max_duration_ms
      ? { '--duration': time(length.min_duration_ms) }
      : { '--min-duration': time(length.min_duration_ms), '--max-duration': time(length.max_duration_ms) }),
    '--slo':
      plan.slo?.bounds
        .map(({ text }) => text)
        .sort()
        .join(',') ?? null,
    '--timeout': time(patience.timeout_ms),
    '--drain-timeout': time(patience.drain_timeout_ms),
    '--retries': patience.retries,
    '--max-error-rate': formatExactShare(patience.max_error_rate),
    '--iteration-log': telemetry.iteration_log,
    '--gpu-subsample-interval': time(telemetry.gpu_subsample_interval_ms),
    host: machine.host,
    CPU: `${machine.cpu ?? 'unknown'}, ${pluralize(machine.cpu_count, 'core')}`,
    memory: `${Math.round(machine.memory_total_mb / 1024)} GiB`,
    GPUs: [...new Set(names)].sort().map((name) => `${names.filter((each) => each === name).length} × ${name}`),
    'GPU driver': machine.driver,
    benchtop: machine.versions.benchtop,
    'Node.js': machine.versions.node,
    kernel: machine.versions.kernel,
    ...(whole.grid && gridOf(chosen ? [chosen] : whole.grid.configs)),
  };
}

/** Returns the few settings that a report records. */
export function reportedSetup({ model, simulated, slo }: Report): Setup {
  return { model, simulated, '--slo': slo?.bounds.toSorted().join(',') ?? null };
}

/** `{model}` stays in the command, as it does in a session without a grid. */
function withConfig(plan: Plan, { params, gpus }: ConfigPlan): Plan {
  const values = new Map(Object.entries(params).filter(([name]) => name !== 'model'));
  const command = plan.workers.command?.map((word) => fill(word, values)) ?? null;
  const env = Object.fromEntries(Object.entries(plan.workers.env).map(([name, text]) => [name, fill(text, values)]));
  return { ...plan, workers: { ...plan.workers, command, env, gpus } };
}

/** The plan's lengths are those of the first configuration, so the grid's own values replace them. */
function gridOf(configs: ConfigPlan[]): Setup {
  const names = Object.keys(configs[0]?.params ?? {});
  const valuesOf = (name: string): string =>
    [...new Set(configs.map(({ params }) => params[name] ?? ''))].sort(NATURAL_ORDER).join(',');
  const lengths = LENGTH_PARAMS.filter((name) => names.includes(name));
  return {
    ...(configs.length > 1 && { '--grid': names.map((name) => `${name}=${valuesOf(name)}`) }),
    ...Object.fromEntries(lengths.map((name) => [`--${name}`, valuesOf(name)])),
  };
}

/** Lists the loads that ran, since a load can be changed live. For a search, the range is the setting. */
function loadOf({ load, steps }: Plan, { stages }: Report): string {
  if (isSearch(steps) || isRamp(steps)) return describeSteps(steps);
  return [...new Set(stages.map((stage) => loadName(stage.load)))].join('; ') || loadName(load);
}

function workersOf({ workers, simulated }: Plan): Setup {
  const { command, launcher, cwd, env, gpus, restarts } = workers;
  const own = command !== null && !simulated;
  return {
    workers: gpus.length,
    '--gpus-per-worker': gpus[0]?.length || null,
    command: own ? shellWords(command).replace(/(--port[ =])\d+/g, '$1…') : null,
    '--cwd': own ? cwd : null,
    '--launcher': shellWords(launcher) || null,
    '--env': entries(env, '='),
    '--restarts': restarts,
  };
}

function targetOf({ target }: Plan): Setup {
  if ('handler' in target) return { '--target': target.kind, '--handler': target.handler };
  if (!('urls' in target)) return { '--target': target.kind };
  return {
    '--target': target.kind,
    '--url': target.urls.map((url) => url.replace(/:(\d+|\{port\})(?=[/?]|$)/, '')),
    '--api': target.api,
    '--header': entries(target.headers, ': '),
    '--header-env': entries(target.header_env, '='),
    '--extra-body': Object.entries(target.extra_body).map(([name, value]) => `${name}: ${JSON.stringify(value)}`),
    '--max-tokens': target.max_tokens,
    '--ignore-eos': target.ignore_eos,
    '--no-stream': !target.stream,
  };
}

function entries(record: Record<string, string>, separator: string): string[] {
  return Object.entries(record).map((pair) => pair.join(separator));
}

function range(span: IntegerRange | null): string | null {
  return span === null ? null : [span].flat().join('..');
}

function time(durationMs: number | null): string | null {
  return durationMs === null ? null : formatDuration(durationMs);
}
