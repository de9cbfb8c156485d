import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isAlive } from '../../src/engine/processes/proc.js';
import { hasEnded } from '../../src/engine/protocol/snapshot.js';
import { readJobs } from '../../src/engine/store/job-table.js';
import { openExisting } from '../../src/engine/store/schema.js';
import { kill } from './box.js';
import { sendOrder } from './chaos.js';
import { FILLED, JobBox } from './job-box.js';
import { JobTrace } from './job-trace.js';
import { type AcceptedJob, type Evidence, GPU_MB, type JobOutcome } from './queue-rules.js';

export const GPUS = [0, 1, 2];
/** `queue` is the default queue, whose jobs are commands. The jobs of `rows` are values for its command. */
export const QUEUES = ['queue', 'rows'] as const;

export type QueueName = (typeof QUEUES)[number];
export type JobShape = Pick<AcceptedJob, 'gpus' | 'memoryMb' | 'exitCode'> & { beats: number };
export type JobOrder =
  { verb: 'kill-job' | 'remove-job' | 'requeue-job' } | { verb: 'move-job'; to: 'first' | 'earlier' | 'later' };

/** Two sessions that compete for the same stand-in GPUs. What is done to them is noted in their jobs' trace. */
export class CompetingQueues {
  readonly box = JobBox.withGpus(...GPUS.map(() => ({ totalMb: GPU_MB })));
  private readonly trace = new JobTrace(this.box.dir);
  private readonly accepted: Record<QueueName, Map<number, AcceptedJob>> = { queue: new Map(), rows: new Map() };
  private readonly sessionIds = { queue: '', rows: '' };
  private readonly filled = new Set<number>();
  private named = 0;

  /** Starts both sessions at once, on a machine where some GPUs have long been filled. */
  async start(filled: number[], rows: JobShape[], first: JobShape): Promise<void> {
    for (const gpu of filled) this.fill(gpu, Number.MIN_SAFE_INTEGER);
    const lines = rows.map((shape, id) => {
      const { name } = this.accept('rows', id, `r${id}`, shape, null);
      return [name, shape.beats, shape.exitCode, shape.gpus, shape.memoryMb && `${shape.memoryMb / 1024}G`].join(',');
    });
    const dataset = this.box.write('rows.csv', ['name,beats,code,count,memory', ...lines].join('\n'));
    const flags = ['--name', 'rows', '--wait', '--dataset', dataset];
    const needs = ['--gpus-per-job', '{count}', '--gpu-memory', '{memory}'];
    const command = [...this.trace.command, '{name}', '{beats}', '{code}'];
    await Promise.all([this.box.start(...flags, ...needs, '--', ...command), this.add('queue', first, false, null)]);
    for (const { name, session } of JSON.parse(await this.box.ok('ls', '--json')))
      this.sessionIds[name as QueueName] = session;
  }

  /** `back` chooses the job to run after, counting back from the newest. */
  async add(queue: QueueName, shape: JobShape, first: boolean, back: number | null): Promise<void> {
    const name = `a${this.named++}`;
    const { beats, exitCode, gpus, memoryMb } = shape;
    const [afterId, after] = (back !== null && [...this.accepted[queue]].at(-1 - back)) || [];
    const flags = [
      ...['--gpus-per-job', gpus],
      ...(memoryMb === null ? [] : ['--gpu-memory', `${memoryMb / 1024}G`]),
      ...(first ? ['--first'] : []),
      ...(afterId === undefined ? [] : ['--after', afterId]),
    ];
    const values = [`name=${name}`, `beats=${beats}`, `code=${exitCode}`, 'count=1', 'memory='];
    const job =
      queue === 'rows'
        ? [queue, ...values.flatMap((value) => ['--set', value])]
        : ['--', ...this.trace.command, name, beats, exitCode];
    this.trace.note({ type: 'adding', job: name });
    const { code, stdout, stderr } = await this.box.run('add', ...flags, ...job);
    if (code === 0) this.accept(queue, Number(stdout), name, shape, after?.name ?? null);
    else expect(stderr).toContain(`Job ${afterId} has not succeeded`);
  }

  /** `pick` chooses among the jobs that the order suits, or among all if there is none. */
  async orderJob(queue: QueueName, order: JobOrder, pick: number): Promise<void> {
    const session = this.session(queue);
    const { oldest, waiting = [] } = await session.snapshot();
    const isForRunning = order.verb === 'kill-job' || order.verb === 'requeue-job';
    const jobs = this.accepted[queue];
    const suited = (isForRunning ? oldest : waiting).map(({ id }) => id).filter((id) => jobs.has(id));
    const ids = suited.length > 0 ? suited : [...jobs.keys()];
    const sample = ids[pick % ids.length] as number;
    const job = jobs.get(sample) as AcceptedJob;
    if (order.verb === 'kill-job' || order.verb === 'remove-job') job.mayBeRemoved = true;
    const reply = await sendOrder(session, { ...order, sample });
    if (reply?.includes('back in the queue')) this.trace.note({ type: 'requeued', job: job.name });
    if (reply?.includes('is removed')) this.trace.note({ type: 'removed', job: job.name });
    else if (isForRunning) this.trace.note({ type: 'interrupted', job: job.name });
  }

  async lend(queue: QueueName, gpu: number): Promise<void> {
    await sendOrder(this.session(queue), { verb: 'stop', worker: `w${gpu}`, now: true });
    this.trace.note({ type: 'interrupted' });
  }

  async resume(queue: QueueName): Promise<void> {
    const session = this.session(queue);
    const down = (await session.snapshot()).workers.filter(({ state }) => state === 'down');
    await Promise.all(down.map(({ id }) => sendOrder(session, { verb: 'resume', worker: id })));
  }

  async crash(queue: QueueName): Promise<void> {
    const manifest = readFileSync(join(this.session(queue).folder, 'session.json'), 'utf8');
    const { engine, guardian } = JSON.parse(manifest);
    if (!isAlive({ pid: engine.pid, startTicks: engine.start_ticks })) return;
    this.trace.note({ type: 'crash', guardian: guardian.pid });
    kill(engine.pid, 'SIGKILL');
  }

  /** This is refused if the session is live or has nothing left to run. */
  async continue(queue: QueueName): Promise<void> {
    const { stderr } = await this.box.run('continue', queue, '--detach');
    expect(stderr).not.toMatch(/failed inside|\n\s+at /);
  }

  /** The note follows a fill and precedes a freeing, so that the trace never overstates how long a GPU was filled. */
  fill(gpu: number, atS?: number): void {
    if (this.filled.has(gpu)) return;
    this.filled.add(gpu);
    this.scriptGpus();
    this.trace.note({ type: 'fill', gpu }, atS);
  }

  free(gpu: number): void {
    this.trace.note({ type: 'free', gpu });
    this.filled.delete(gpu);
    this.scriptGpus();
  }

  /** Frees every GPU, and runs what is left in both sessions. */
  async finish(): Promise<void> {
    for (const gpu of GPUS) this.free(gpu);
    this.box.release();
    await Promise.all(
      QUEUES.map(async (queue) => {
        await this.runToEnd(queue);
        if (this.readOutcomes(queue).every(([, { state }]) => state === 'completed' || state === 'failed')) return;
        await this.continue(queue);
        await this.runToEnd(queue);
      }),
    );
  }

  evidence(): Evidence {
    const jobs = new Map(QUEUES.flatMap((queue) => [...this.accepted[queue].values()]).map((job) => [job.name, job]));
    return { ...this.trace.read(), jobs, outcomes: new Map(QUEUES.flatMap((queue) => this.readOutcomes(queue))) };
  }

  private async runToEnd(queue: QueueName): Promise<void> {
    await this.resume(queue);
    const { state, failure } = await this.session(queue).until(({ state }) => hasEnded(state));
    expect(['completed', 'interrupted'], failure ?? '').toContain(state);
    if (state === 'completed') expect(this.readOutcomes(queue).filter(([, job]) => job.state === 'queued')).toEqual([]);
  }

  private readOutcomes(queue: QueueName): [name: string, JobOutcome][] {
    const db = openExisting(join(this.session(queue).folder, 'events.db'));
    const completed = db.prepare("SELECT sample FROM attempts WHERE status = 'completed'").pluck().all();
    const { jobs } = readJobs(db, false);
    db.close();
    return jobs.map(({ id, params, state, error }) => {
      const name = params.name ?? params.command?.split(' ').at(-3) ?? '';
      expect(this.accepted[queue].get(id)?.name, `job ${id} of ${queue}`).toBe(name);
      return [name, { state, error, completedAttempts: completed.filter((sample) => sample === id).length }];
    });
  }

  private accept(queue: QueueName, id: number, name: string, shape: JobShape, after: string | null): AcceptedJob {
    expect(this.accepted[queue].get(id), `${name} got an id that another job has`).toBeUndefined();
    const job = { ...shape, name, after, mayBeRemoved: false };
    this.accepted[queue].set(id, job);
    return job;
  }

  /** A handle keeps the end of a session, so a new one is needed to see that it was reopened. */
  private session(queue: QueueName) {
    return this.box.session(this.sessionIds[queue]);
  }

  private scriptGpus(): void {
    this.box.nvml.script({ gpus: GPUS.map((gpu) => ({ totalMb: GPU_MB, ...(this.filled.has(gpu) && FILLED) })) });
  }
}
