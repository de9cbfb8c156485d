import { TIME_UNITS } from '../datasets/time-units.js';
import { API_NAMES } from '../protocol/plan.js';
import * as schemas from '../util/schemas.js';
import { LENGTH_PARAMS } from '../wording/config.js';
import { rankMetric, searchRange, sloBounds, sweepLevels } from './slo-and-step-schemas.js';

export interface Option<T = unknown> {
  group: string;
  /** The help shows this after the flag; a switch has none. Completion reads FILE, DIR and choices from it. */
  value: string | null;
  schema: schemas.Schema<T>;
  help: string;
}

function group(name: string): <T>(value: string | null, schema: schemas.Schema<T>, help: string) => Option<T> {
  return (value, schema, help) => ({ group: name, value, schema, help });
}

const session = group('Session');
const workers = group('Workers');
const cluster = group('Several machines');
const jobs = group('Jobs');
const target = group('Target');
const data = group('Data');
const load = group('Load');
const length = group('Length');
const timeouts = group('Timeouts');
const telemetry = group('Telemetry');
const sweeps = group('Sweeps and SLOs');
const grids = group('Grids and costs');

const { duration, durationOrNone, durationOrZero, oneOf, pairs, text, toggle, wholeNumber } = schemas;
const count = wholeNumber(1);
const MAX_TURNS = 1000;
const MAX_TOKENS = 10_000_000;
const HEADER_NAME = "[\\w!#$%&'*+.^`|~-]+";

/** Every option of `run`. This one table yields the flags, the keys of presets and their validation. */
export const OPTIONS = {
  name: session('NAME', text, 'a name for the session, used as the start of its id'),
  'report-dir': session(
    'DIR',
    text,
    "the session's folder (default: one in ~/.local/state/benchtop, or BENCHTOP_HOME)",
  ),
  detach: session(null, toggle, 'start the session in the background, and print its id'),
  'no-ui': session(null, toggle, 'print progress lines instead of opening the dashboard'),
  seed: session('N', wholeNumber(0), 'seeds prompts, arrivals and shuffling (default: random, recorded)'),
  'events-csv': session(null, toggle, 'also write events.csv, a row for each event and chunk'),
  'dry-run': session(null, toggle, 'print the plan, the commands and the first request, and start nothing'),
  verbose: session(null, toggle, 'start each log with the command that was run'),

  gpus: workers('0,1|0-3|free|all', schemas.gpuList, 'the GPUs to pin workers to (default: not pinned)'),
  'share-gpus': workers(null, toggle, 'allow GPUs that are in use, and several workers on one'),
  'gpus-per-worker': workers('N', count, 'GPUs for each worker (default: 1)'),
  workers: workers('N', wholeNumber(1, 1024), 'how many workers to start (default: as the GPUs allow, else 1)'),
  cwd: workers('DIR', text, "the workers' working directory"),
  env: workers(
    'K[=V]',
    pairs('=', 'NAME=value or NAME', /^[^=\s\0]+(=[^\0]*)?$/),
    'a variable for the workers; repeatable',
  ),
  launcher: workers(
    'COMMAND',
    schemas.words,
    "a prefix for the command, used if it works on this machine, such as 'numactl -N 0'",
  ),
  'ready-line': workers('TEXT', text, 'a worker is ready only once it has printed this'),
  'ready-timeout': workers('TIME', durationOrNone, 'how long a worker may take to get ready (default: 120s)'),
  restarts: workers('N', wholeNumber(0), 'how many times a worker is restarted after it dies (default: 0)'),

  slurm: cluster(null, toggle, 'use the nodes of the current Slurm allocation, inside salloc or sbatch'),
  salloc: cluster(
    'ARGS',
    schemas.words,
    "ask Slurm for nodes with these arguments, as in --salloc='-N 4 --gpus-per-node 8', and release them at the end",
  ),
  hosts: cluster('A,B', schemas.hostList, 'use these machines, through ssh'),
  'nodes-per-worker': cluster(
    'N',
    count,
    'run each worker on N nodes; its command gets {nnodes}, {node_rank}, {head_host} and {head_port}',
  ),
  'multi-node-args': cluster('ARGS', schemas.words, 'arguments that the command also gets if a worker spans nodes'),
  'follower-args': cluster(
    'ARGS',
    schemas.words,
    "arguments that the command also gets on all of a worker's nodes but the first",
  ),

  commands: jobs('FILE', text, 'run each line of the file in a shell; - is standard input'),
  wait: jobs(null, toggle, 'wait for free GPUs: a job takes its GPUs as it starts and returns them when it ends'),
  'max-gpus': jobs('N', count, 'use at most N GPUs at once'),
  'gpus-per-job': jobs('N|{column}', schemas.orColumn(count), 'how many GPUs each job gets (default: 1)'),
  'gpu-memory': jobs(
    'SIZE|{column}',
    schemas.orColumn(schemas.memorySize),
    'the memory that a job needs on each GPU, such as 10G; jobs then share a GPU while they fit',
  ),
  metric: jobs(
    'NAME=REGEX',
    schemas.textList,
    "read a number from the jobs' output, such as 'loss=loss=(\\S+)'; repeatable",
  ),
  stall: jobs('TIME', durationOrNone, 'warn when a job has printed nothing and left its GPUs idle for this long'),
  'on-fail': jobs(
    'COMMAND',
    text,
    'run this in a shell when a job fails or a worker dies, with the details in BENCHTOP_ variables',
  ),
  'on-end': jobs('COMMAND', text, 'run this in a shell when the session ends, with the details in BENCHTOP_ variables'),

  target: target(
    'openai|command|socket|torchserve',
    oneOf('openai', 'command', 'socket', 'torchserve'),
    'the kind of worker (default: inferred from the placeholders)',
  ),
  url: target('URL', schemas.textList, 'a running server, with or without /v1; repeatable'),
  model: target(
    'MODEL',
    text,
    "the model to serve and to ask for; '{row.NAME}' takes it from a column (default: the one the server lists)",
  ),
  api: target(API_NAMES.join('|'), oneOf(...API_NAMES), 'the endpoint to call (default: chat)'),
  'api-key-env': target('VAR', text, 'the environment variable that holds the API key'),
  header: target(
    "'Name: value'",
    pairs(': ', "'Name: value'", new RegExp(`^${HEADER_NAME}\\s*[:=][\\t\\x20-\\x7e]*$`)),
    'a request header; repeatable',
  ),
  'header-env': target(
    'Name=VAR',
    pairs('=', 'Name=VARIABLE', new RegExp(`^${HEADER_NAME}=\\w+$`)),
    'a secret header, read from the environment; repeatable',
  ),
  'extra-body': target('JSON', schemas.jsonObject, 'fields to add to each request; null removes one'),
  'max-tokens': target('N', count, 'the longest reply to ask for (default: none; 128 for synthetic prompts)'),
  'ignore-eos': target(null, toggle, 'ask the server to keep generating until --max-tokens'),
  'no-stream': target(null, toggle, 'ask for whole replies, which have no TTFT or TPOT'),
  handler: target('FILE', text, "TorchServe's handler, in the --model folder (default: handler.py)"),

  dataset: data('FILE', text, 'JSONL, JSON, CSV, Parquet or text; - is standard input (default: synthetic prompts)'),
  column: data('NAME', text, 'the column that holds the prompt (default: detected)'),
  encoding: data('NAME', schemas.encoding, "the dataset's encoding, such as windows-1250 (default: detected)"),
  'block-size': data(
    'N',
    wholeNumber(1, MAX_TOKENS),
    "the tokens that each of a trace's hash_ids stands for (default: 512)",
  ),
  'dataset-samples': data('N', count, 'use only N rows: the first, or a random N with --shuffle'),
  shuffle: data(null, toggle, 'take the rows in a seeded random order'),
  repeat: data('N', count, 'go through the dataset N times'),
  'input-tokens': data(
    'N|A..B',
    schemas.integerRange(MAX_TOKENS),
    'the length of each synthetic prompt (default: 128 words)',
  ),
  'output-tokens': data('N|A..B', schemas.integerRange(MAX_TOKENS), 'ask for replies of exactly this length'),
  'prefix-tokens': data('N', wholeNumber(0, MAX_TOKENS), 'add a shared prefix of N tokens to each prompt'),
  'batch-size': data(
    'N',
    wholeNumber(1, 100_000),
    'the texts or documents in an embeddings or rerank request (default: 1)',
  ),
  images: data('N', wholeNumber(1, 1000), 'add N distinct synthetic images to each request'),
  'image-size': data('WxH', schemas.imageSize, 'the size of the synthetic images, in pixels (default: 512x512)'),
  'multi-turn': data(null, toggle, "send each user turn of a row as a request, with the model's replies as history"),
  turns: data('N|A..B', schemas.integerRange(MAX_TURNS), 'make synthetic conversations of this many turns'),
  'think-time': data('TIME|A..B', schemas.durationRange, 'the wait between a reply and the next turn (default: 0)'),
  tokenizer: data(
    'NAME',
    text,
    "a tokenizer.json, its folder, a Hugging Face name, or none (default: the model's, else the server's)",
  ),

  concurrency: load(
    'N',
    count,
    'requests or jobs in flight across all workers (default: 8 per server, 1 per other worker)',
  ),
  rate: load('R', schemas.positiveNumber, 'requests or jobs per second, whether or not earlier ones have ended'),
  arrival: load(
    'poisson|constant|gamma',
    oneOf('poisson', 'constant', 'gamma'),
    'the distribution of arrivals under --rate (default: poisson)',
  ),
  burstiness: load(
    'K',
    schemas.positiveNumber,
    'the shape of gamma gaps: below 1 is burstier than Poisson (default: 0.5)',
  ),
  burst: load(null, toggle, 'send all requests at once'),
  replay: load(null, toggle, 'send each row of the dataset at its own timestamp'),
  'replay-speed': load('X', schemas.positiveNumber, 'replay X times as fast (default: 1)'),
  'timestamp-unit': load(
    TIME_UNITS.join('|'),
    oneOf(...TIME_UNITS),
    "the unit of the dataset's timestamps (default: ms; s for BurstGPT)",
  ),
  warmup: load(
    'N|TIME',
    schemas.countOrDuration,
    'run N extra requests or jobs first, or do so for a time such as 30s, and leave them out of the results (default: 0)',
  ),

  samples: length('N', count, 'run this many requests or jobs (default: the dataset once, or 100 synthetic prompts)'),
  duration: length('TIME', duration, 'send load for this long: sets --min-duration and --max-duration'),
  'min-duration': length('TIME', duration, 'send load for at least this long, cycling the dataset'),
  'max-duration': length('TIME', durationOrNone, 'stop sending load after this long'),
  'min-samples': length('N', count, 'run at least this many requests or jobs, cycling the dataset'),

  timeout: timeouts('TIME', durationOrNone, 'how long a request or job may take (default: 10m; none for jobs)'),
  'drain-timeout': timeouts(
    'TIME',
    durationOrNone,
    'after the load has ended, how long to wait while nothing finishes (default: 5m; none for jobs)',
  ),
  grace: timeouts(
    'TIME',
    durationOrZero,
    'the wait between SIGTERM and SIGKILL when a worker or job is ended (default: 2s; 10s for stop and a normal end)',
  ),
  retries: timeouts('N', wholeNumber(0), 'how many times a failed request or job is retried (default: 0)'),
  'max-error-rate': timeouts(
    'SHARE',
    schemas.fraction,
    'the share of requests or jobs that may fail with exit code 0 (default: 0)',
  ),

  'iteration-log': telemetry(null, toggle, "write the workers' ZeroMQ records to iterations.jsonl"),
  'metrics-url': telemetry(
    'URL',
    schemas.textList,
    'read the metrics of a replica behind the router at --url; repeatable',
  ),
  'gpu-subsamples': telemetry('N', wholeNumber(1, 1000), 'GPU polls merged into each reading (default: 5)'),
  'gpu-subsample-interval': telemetry('TIME', duration, 'the time between GPU polls (default: 200ms)'),

  slo: sweeps(
    'BOUNDS',
    sloBounds,
    "limits for each request, such as 'ttft<200ms,tpot<30ms'; missing a limit on a percentile, such as 'ttft.p99<500ms', exits with 3; 'chat:ttft<300ms' applies to one group; repeatable",
  ),
  'slo-attainment': sweeps('SHARE', schemas.fraction, 'the share of requests that must meet --slo (default: 99%)'),
  'group-by': sweeps(
    'COLUMN',
    text,
    'report every metric for each value of this column, or by worker or turn (default: turn, in conversations)',
  ),
  sweep: sweeps(
    'KNOB=A,B,...',
    sweepLevels,
    'run one step at each concurrency or rate; the length flags apply to each step',
  ),
  'find-max': sweeps('KNOB=LOW..HIGH', searchRange, 'search for the highest concurrency or rate that meets --slo'),
  ramp: sweeps(
    'KNOB=LOW..HIGH',
    searchRange,
    'raise the concurrency or rate steadily over --duration, and report where --slo first broke',
  ),
  'stop-on-miss': sweeps(null, toggle, 'end a sweep or a ramp once it has missed --slo'),

  grid: grids(
    'NAME=A,B|NAME=0..4',
    schemas.textList,
    'run a job, or measure a server configuration, for every combination of the values; repeatable',
  ),
  rank: grids(
    'METRIC',
    rankMetric,
    'rank server configurations by this: goodput, throughput, output-tokens or input-tokens per GPU, tokens-per-user, cost, or a timing such as ttft.p99 (default: goodput, or throughput without --slo)',
  ),
  'gpu-price': grids(
    'PRICE',
    schemas.positiveNumber,
    'the price of one GPU for an hour, to report the cost of a million tokens',
  ),
} satisfies Record<string, Option>;

export type OptionName = keyof typeof OPTIONS;

/** The options from one source (the flags or a preset), or from several merged. */
export type Settings = { [Name in OptionName]?: (typeof OPTIONS)[Name] extends Option<infer T> ? T : never } & {
  command?: string[];
  description?: string;
};

/** Options that may be given more than once. */
export const REPEATABLE: readonly string[] = [
  'env',
  'url',
  'metrics-url',
  'header',
  'header-env',
  'slo',
  'grid',
  'metric',
] satisfies OptionName[];

/** Each of these puts a session on several machines. */
export const CLUSTER_FLAGS = ['slurm', 'salloc', 'hosts'] as const satisfies OptionName[];

/** With any of these, jobs take their GPUs from a pool. */
export const POOL_FLAGS = ['wait', 'gpus-per-job', 'gpu-memory'] as const satisfies OptionName[];

/** A grid of servers can vary these flags, besides the placeholders of its command. */
export const GRID_FLAGS = ['model', 'gpus-per-worker', ...LENGTH_PARAMS] as const satisfies OptionName[];
