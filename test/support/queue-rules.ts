import { JOB_ENDINGS, type Job } from '../../src/engine/protocol/jobs.js';
import type { Run, Trace } from './job-trace.js';

export const GPU_MB = 80 * 1024;
/** A GPU that was filled this long before a job could have started must have been seen as filled. */
const NOTICE_S = 0.6;

/** A job that benchtop has accepted. */
export interface AcceptedJob {
  name: string;
  gpus: number;
  memoryMb: number | null;
  exitCode: number;
  after: string | null;
  /** Whether the test has tried to take it out of the queue. */
  mayBeRemoved: boolean;
}

/** What `events.db` says of a job once its session has run everything. */
export type JobOutcome = Pick<Job, 'state' | 'error'> & { completedAttempts: number };

export interface Evidence extends Trace {
  jobs: Map<string, AcceptedJob>;
  outcomes: Map<string, JobOutcome>;
}

/** Returns a sentence for each breach of the queue's rules. */
export function breachesOf(evidence: Evidence): string[] {
  const ofRuns = evidence.runs.flatMap((run) => {
    const job = evidence.jobs.get(run.job);
    if (job === undefined) return `${run.job} ran, but was never accepted.`;
    return [doubleBooked, onFilledGpu, outOfTurn, repeated].flatMap((rule) => rule(run, job, evidence));
  });
  return [...ofRuns, ...[...evidence.jobs.values()].flatMap((job) => misrecorded(job, evidence))];
}

function doubleBooked(run: Run, job: AcceptedJob, { runs, notes, jobs }: Evidence): string[] {
  if (new Set(run.gpus).size !== job.gpus) return [`${job.name} needs ${job.gpus} GPUs, and got [${run.gpus}].`];
  // A crash ends a session's reservations at once, while its jobs are still being killed.
  const isOrphan = ({ guardian }: Run): boolean =>
    notes.some((note) => note.type === 'crash' && note.guardian === guardian && note.line < run.first);
  const alive = runs.filter((each) => each.first <= run.first && run.first <= each.last && !isOrphan(each));
  return run.gpus.flatMap((gpu) => {
    const names = alive.filter(({ gpus }) => gpus.includes(gpu)).map((each) => each.job);
    const bookedMb = names.reduce((sum, name) => sum + (jobs.get(name)?.memoryMb ?? GPU_MB), 0);
    return bookedMb > GPU_MB ? `GPU ${gpu} was double-booked by ${names.join(' and ')}.` : [];
  });
}

/** A busy machine may delay a process by any time, so the fill is compared with the earliest time that the job could have got its GPU. */
function onFilledGpu(run: Run, job: AcceptedJob, { runs, notes, jobs }: Evidence): string[] {
  const addedS = notes.find((note) => note.type === 'adding' && note.job === job.name)?.atS ?? 0;
  const hasCrashed = ({ guardian }: Run): boolean =>
    notes.some((note) => note.type === 'crash' && note.guardian === guardian);
  const hadToEnd = (other: Run): boolean =>
    other.job === job.name ||
    other.job === job.after ||
    (other.gpus.some((gpu) => run.gpus.includes(gpu)) && jobs.get(other.job)?.memoryMb === null);
  const earlier = runs.filter((other) => other.last < run.first && !hasCrashed(other) && hadToEnd(other));
  const earliestS = Math.max(addedS, ...earlier.map(({ lastS }) => lastS));
  return run.gpus.flatMap((gpu) => {
    const change = notes.findLast((note) => 'gpu' in note && note.gpu === gpu && note.line < run.first);
    const wasFilled = change?.type === 'fill' && change.atS + NOTICE_S < earliestS;
    return wasFilled ? `${job.name} started on GPU ${gpu}, which was filled.` : [];
  });
}

function outOfTurn(run: Run, { name, after }: AcceptedJob, { runs, notes, jobs }: Evidence): string[] {
  const removal = notes.findLast((note) => note.type === 'removed' && note.job === name && note.line < run.first);
  if (removal && !notes.some((note) => note.type === 'requeued' && note.job === name && note.line > removal.line))
    return [`${name} started after it was removed.`];
  if (after === null) return [];
  const hasEnded = runs.some((other) => other.job === after && other.done && other.last < run.first);
  return hasEnded && jobs.get(after)?.exitCode === 0 ? [] : [`${name} started before ${after} had succeeded.`];
}

/** A job that has reached its end may run again only if an order or a crash came before benchtop had recorded that. */
function repeated(run: Run, { name }: AcceptedJob, { runs, notes }: Evidence): string[] {
  const previous = runs.findLast((other) => other.job === name && other.first < run.first);
  if (previous === undefined) return [];
  if (previous.last > run.first) return [`${name} ran twice at once.`];
  const wasInterrupted = notes.some((note) =>
    note.type === 'crash'
      ? note.guardian === previous.guardian
      : note.type === 'interrupted' && (note.job ?? name) === name && note.line > previous.first,
  );
  return wasInterrupted ? [] : [`${name} ran again for no reason.`];
}

function misrecorded(job: AcceptedJob, { runs, outcomes }: Evidence): string[] {
  const { name, exitCode, after, mayBeRemoved } = job;
  const outcome = outcomes.get(name);
  if (outcome === undefined) return [`${name} was lost.`];
  const { state, error, completedAttempts } = outcome;
  if (completedAttempts > 1) return [`${name} was recorded as completed ${completedAttempts} times.`];
  const ranToEnd = runs.findLast((run) => run.job === name)?.done === true;
  const isRight =
    (state === 'completed' && ranToEnd && exitCode === 0) ||
    (error?.kind === `exit_${exitCode}` && ranToEnd) ||
    (error?.kind === JOB_ENDINGS.removed && mayBeRemoved) ||
    (error?.kind === JOB_ENDINGS.dependencyFailed && after !== null && outcomes.get(after)?.state !== 'completed');
  return isRight ? [] : [`${name} was left as ${state} (${error?.message ?? 'no error'}).`];
}
