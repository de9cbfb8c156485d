import { randomUUID } from 'node:crypto';
import { addJob, DEFAULT_QUEUE } from '../../../engine/client/add-job.js';
import { readSnapshot } from '../../../engine/client/find-session.js';
import type { GpuNeed, JobRequest } from '../../../engine/protocol/jobs.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, idsOf, textsOf } from '../command.js';
import { printExactly, say } from '../output/print.js';
import { settingsFromFlags } from '../run-flags.js';

/** Prints only the job's id on stdout, so that a script can pass it to `--after`. */
export async function add(args: Args): Promise<number> {
  const [after = null, another] = idsOf(args, 'after');
  if (another !== undefined) throw new UsageError('--after takes one job. Chain the jobs to wait for several.');
  const request = { key: randomUUID(), job: jobOf(args), need: needOf(args), first: args.flags.first === true, after };
  let tries = 0;
  const { id, folder } = await addJob(args.words[0], request, ({ session }) => {
    if (++tries === 40) say(`${session} is starting or ending. The job is added as soon as that is over.`);
  });
  printExactly(String(id));
  const session = await readSnapshot(folder);
  if (process.stderr.isTTY) say(describe(session, id));
  if ('command' in request.job) for (const note of gpuNotes(session)) say(note);
  return EXIT.ok;
}

function jobOf(args: Args): JobRequest['job'] {
  const { words, rest } = args;
  const settings = textsOf(args, 'set');
  if (rest.length > 0 && settings.length > 0)
    throw new UsageError("--set gives values to the session's command, so it does not go with a command after --.");
  if (rest.length > 0)
    return { command: { argv: rest, cwd: process.cwd(), env: process.env as Record<string, string> } };
  if ((words[0] ?? DEFAULT_QUEUE) === DEFAULT_QUEUE && settings.length === 0)
    throw new UsageError(
      'There is nothing to add. Give a command, or values for the command of a session:\n' +
        '  benchtop add -- python train.py --lr 3e-4\n  benchtop add SESSION --set lr=3e-4',
    );
  const values = new Map<string, string>();
  for (const setting of settings) {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
    if (name === undefined) throw new UsageError(`--set takes NAME=VALUE, not "${oneLine(setting, 60)}".`);
    if (values.has(name)) throw new UsageError(`--set gives ${oneLine(name, 40)} twice. Add one job at a time.`);
    values.set(name, value);
  }
  return { values: Object.fromEntries(values) };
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

/** Says so if a command will not get the GPUs that its user may expect. */
function gpuNotes({ session, workers, warnings }: Snapshot): string[] {
  const visible = process.env.CUDA_VISIBLE_DEVICES;
  const gpus = workers.flatMap((worker) => worker.gpus).join(',');
  if (visible !== undefined && gpus !== '' && gpus !== visible)
    return [`Your CUDA_VISIBLE_DEVICES does not apply to the job. ${session} chooses among the GPUs ${gpus}.`];
  return warnings.filter(({ code }) => code === 'queue_without_gpus').map(({ message }) => message);
}
