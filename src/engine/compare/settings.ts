import { basename } from 'node:path';
import { describeSteps, isRamp, isSearch } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import type { Report } from '../protocol/report.js';
import { formatDuration, formatExactShare, pluralize } from '../util/format.js';
import { shellWords } from '../util/text.js';
import type { IntegerRange } from '../util/values.js';
import type { Difference } from './comparison.js';
import { loadName } from './stages.js';

/** This is the part of `runtime_settings.json` that a comparison reads. */
interface StoredSettings {
  plan: Plan;
  machine: {
    host: string;
    cpu: string | null;
    cpu_count: number;
    memory_total_mb: number;
    gpus: { gpu_id: number; name: string | null }[];
    driver: string | null;
    versions: Record<'benchtop' | 'node' | 'kernel', string>;
  };
}

/** A setup names the settings that can affect results as users know them. A list shows only its differing entries. */
export type Setup = Record<string, string | number | boolean | null | string[]>;

export function differences(a: Setup, b: Setup): Difference[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])]
    .map((setting) => ({ setting, a: shown(a[setting], b[setting]), b: shown(b[setting], a[setting]) }))
    .filter((each) => each.a !== each.b);
}

export function setupOf({ plan, machine }: StoredSettings, report: Report): Setup {
  const { data, length, patience, telemetry, conversations } = plan;
  const given = plan.workers.gpus.flat();
  const gpus = machine.gpus.filter(({ gpu_id }) => given.length === 0 || given.includes(gpu_id));
  const names = gpus.map(({ name }) => name ?? 'unknown');
  return {
    model: report.model,
    simulated: plan.simulated,
    load: loadOf(plan, report),
    ...workersOf(plan),
    ...targetOf(plan),
    dataset: data.file !== null ? basename(data.file) : data.digest ? data.detected : 'synthetic',
    ...(data.file === null && !data.digest
      ? {}
      : { 'dataset rows': data.rows, 'dataset hash': data.digest?.slice(0, 12) ?? null }),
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

function shown(value: Setup[string] = null, other: Setup[string] = null): string | null {
  if (Array.isArray(value))
    return [...new Set(value)].filter((entry) => !Array.isArray(other) || !other.includes(entry)).join(', ') || null;
  if (typeof value === 'boolean') return value ? 'yes' : other === null ? null : 'no';
  return value === null ? null : String(value);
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
