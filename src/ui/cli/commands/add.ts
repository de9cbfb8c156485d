import { randomUUID } from 'node:crypto';
import { addJob, DEFAULT_QUEUE } from '../../../engine/client/add-job.js';
import { readSnapshot } from '../../../engine/client/find-session.js';
import { combinationCount, combinations } from '../../../engine/datasets/grid.js';
import { unusedAllocationWarnings } from '../../../engine/plan/cluster-options.js';
import { parseGrid } from '../../../engine/plan/grid-flag.js';
import { CLUSTER_FLAGS, type OptionName, type Settings } from '../../../engine/plan/options.js';
import type { GpuNeed, JobRequest } from '../../../engine/protocol/jobs.js';
import type { Warning } from '../../../engine/protocol/report.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, idsOf, refuseTogether, textsOf } from '../command.js';
import { readSaved } from '../config-file.js';
import { printExactly, say } from '../output/print.js';
import { settingsFromFlags } from '../run-flags.js';

/** Of the saved defaults, the default queue takes those that watch its jobs. */
const QUEUE_DEFAULTS: string[] = ['metric', 'stall', 'on-fail', 'on-end'] satisfies OptionName[];
/** Each job is written to disk by itself, so a larger grid belongs in `run`. */
const MAX_GRID_JOBS = 1000;

/** Prints only the jobs' ids on stdout, so that a script can pass one to `--after`. */
export async function add(args: Args): Promise<number> {
  const [after = null, another] = idsOf(args, 'after');
  if (another !== undefined) throw new UsageError('--after takes one job. Chain the jobs to wait for several.');
  const first = args.flags.first === true;
  const [jobs, need] = [jobsOf(args), needOf(args)];
  const options = { nodes: nodesOf(args), queueSettings: await queueDefaults(), say };
  const warned = new Set<string>();
  const warn = ({ message }: Warning): void => {
    if (!warned.has(message)) say(`Warning: ${message}`);
    warned.add(message);
  };
  for (const job of jobs) {
    const request = { key: randomUUID(), job, need, first, after };
    const { id, folder, warnings } = await addJob(args.words[0], request, options);
    printExactly(String(id));
    warnings?.forEach(warn);
    if (job !== jobs.at(-1)) continue;
    const session = await readSnapshot(folder);
    if (process.stderr.isTTY) say(describe(session, id));
    if (!('command' in job)) continue;
    if (warnings === undefined) lastingWarnings(session).forEach(warn);
    const note = replacedGpusNote(session);
    if (note !== null) say(note);
  }
  return EXIT.ok;
}

function jobsOf(args: Args): JobRequest['job'][] {
  const { words, rest } = args;
  const [values, axes] = [valuesOf(args), parseGrid(textsOf(args, 'grid'))];
  const hasValues = values.size + axes.length > 0;
  if (rest.length > 0 && hasValues)
    throw new UsageError(
      "--set and --grid give values to the session's command, so they do not go with a command after --.",
    );
  if (rest.length > 0)
    return [{ command: { argv: rest, cwd: process.cwd(), env: process.env as Record<string, string> } }];
  const [session = DEFAULT_QUEUE] = words;
  if (!hasValues && (session === DEFAULT_QUEUE || /\s/.test(session)))
    throw new UsageError(
      'There is nothing to add. Give a command after --, or values for the command of a session:\n' +
        '  benchtop add -- python train.py --lr 3e-4\n  benchtop add SESSION --set lr=3e-4',
    );
  const twice = axes.find(({ name }) => values.has(name));
  if (twice) throw new UsageError(`--set and --grid both give ${twice.name}. Leave out one of them.`);
  if (combinationCount(axes) > MAX_GRID_JOBS)
    throw new UsageError(`add takes a grid of ${MAX_GRID_JOBS} jobs at most. Start a larger one with benchtop run.`);
  return [...combinations(axes)].map((point) => ({ values: { ...Object.fromEntries(values), ...point } }));
}

function valuesOf(args: Args): Map<string, string> {
  const values = new Map<string, string>();
  for (const setting of textsOf(args, 'set')) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
    if (name === undefined) throw new UsageError(`--set takes NAME=VALUE, not "${oneLine(setting, 60)}".`);
    if (values.has(name))
      throw new UsageError(`--set gives ${oneLine(name, 40)} twice. For several values, use --grid.`);
    values.set(name, value);
  }
  return values;
}

async function queueDefaults(): Promise<Settings> {
  const saved = Object.entries(await readSaved()).filter(([name]) => QUEUE_DEFAULTS.includes(name));
  return saved.length === 0 ? {} : (await import('../config-defaults.js')).savedDefaults(Object.fromEntries(saved));
}

function nodesOf(args: Args): Settings {
  refuseTogether(args, ...CLUSTER_FLAGS);
  const given = settingsFromFlags(args);
  return Object.fromEntries(CLUSTER_FLAGS.filter((name) => name in given).map((name) => [name, given[name]]));
}

function needOf(args: Args): Partial<GpuNeed> {
  const { 'gpus-per-job': gpus, 'gpu-memory': memory_mb } = settingsFromFlags(args);
  if (typeof gpus === 'object' || typeof memory_mb === 'object')
    throw new UsageError('One job has no columns. Give --gpus-per-job and --gpu-memory as values, such as 2 and 10G.');
  return { gpus, memory_mb };
}

function describe({ session, waiting }: Snapshot, id: number): string {
  const reason = waiting?.find((job) => job.id === id)?.reason;
  return `Job ${id} is in ${session}${reason ? `, waiting ${reason}` : ''}. Watch it: benchtop attach ${session}`;
}

/** Every `add` to a live session says so if its command will not get the GPUs, nodes or secrets that its user may expect. */
function lastingWarnings({ warnings, default_queue, hosts }: Snapshot): Warning[] {
  return [
    ...warnings.filter(({ code }) => ['queue_without_gpus', 'secrets_missing'].includes(code)),
    ...(default_queue && hosts === undefined ? unusedAllocationWarnings({ command: [] }, process.env) : []),
  ];
}

function replacedGpusNote({ session, workers, hosts }: Snapshot): string | null {
  const { CUDA_VISIBLE_DEVICES: visible, SLURM_JOB_ID: job } = process.env;
  const gpus = workers.flatMap((worker) => worker.gpus).join(',');
  // Inside a Slurm job, the variable is Slurm's, and covers only one of the nodes.
  if (visible === undefined || gpus === '' || gpus === visible || (hosts && job)) return null;
  return `Your CUDA_VISIBLE_DEVICES does not apply to the job. ${session} chooses among the GPUs ${gpus}.`;
}
