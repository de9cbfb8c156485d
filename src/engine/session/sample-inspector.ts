import { join } from 'node:path';
import { readTail } from '../logs/tail.js';
import type { Dataset } from '../protocol/dataset.js';
import {
  MAX_PAGE_ROWS,
  type Query,
  type QueryResult,
  type QueueFacts,
  type SampleDetail,
  type SamplePage,
  type SampleRow,
} from '../protocol/inspect.js';
import { inputPreview, inputText } from '../store/input-text.js';
import { toRanges } from '../util/id-ranges.js';
import type { Session } from './session.js';

/** Jobs that run again are at the front of the queue, so only this many places are searched for them. */
const PLACES_READ = 5000;

/** Answers a client's queries. The session knows what is queued or in flight, and the secrets. `events.db` has the rest. */
export class SampleInspector {
  /** Making a row can take a while, and the same ones are asked for again and again. */
  private previews = new Map<number, string>();
  private readonly leftOut: QueueFacts['leftOut'];

  constructor(private readonly session: Session) {
    this.leftOut = toRanges(session.parts.resumed?.jobs.unsuccessful ?? []);
  }

  async inspect(query: Query): Promise<QueryResult> {
    if (query.about === 'samples' && query.list === 'queued') return this.queued(query);
    if (query.about === 'samples' && query.list === 'in-flight') return this.inFlight(query);
    if (query.about === 'worker') {
      const job = this.session.workers.find(({ id }) => id === query.id)?.lastMetrics.job;
      return this.session.parts.events.inspect({ ...query, ...(job && { job }) });
    }
    if (query.about === 'log-line') return this.lastLogLine(query.worker);
    if (query.about === 'jobs') return this.session.parts.events.inspect({ ...query, queue: this.queueFacts() });
    // Whoever asks this goes on to read `events.db`, so the recorder must have caught up first.
    if (query.about === 'queue') return this.session.parts.events.inspect(query).then(() => this.queueFacts());
    const answer = await this.session.parts.events.inspect(query);
    return answer === null && query.about === 'sample' ? this.unissued(query.id) : answer;
  }

  private async lastLogLine(worker: string): Promise<string | null> {
    const { workers, parts } = this.session;
    const log = workers.find(({ id }) => id === worker)?.launchSpec.log;
    const tail = log ? await readTail(join(parts.folder, log)) : null;
    const line = tail?.findLast((text) => text !== '');
    return line === undefined ? null : parts.redact(line);
  }

  private queued({ offset, count }: Query<'samples'>): SamplePage {
    const { runner, inFlight } = this.session;
    const total = this.session.phase !== 'ending' ? runner.measured.queued : 0;
    const length = Math.max(0, Math.min(count, MAX_PAGE_ROWS, total - offset));
    const queued = Array.from({ length }, (_, index) => runner.measured.queue.peek(offset + index) ?? []).flat();
    const rows = queued.map(
      ({ sample: id, attempt }): SampleRow => ({
        id,
        attempt,
        status: inFlight.dropped.has(id) ? 'dropped' : 'queued',
        worker: null,
        duration_ms: null,
        tokens: null,
        error: null,
        preview: this.previews.get(id) ?? inputPreview(this.rowOf(id)?.row.input),
      }),
    );
    this.previews = new Map(rows.filter(({ preview }) => preview !== '').map(({ id, preview }) => [id, preview]));
    return { rows, more: offset + length < total };
  }

  private queueFacts(): QueueFacts {
    const { queue, queued } = this.session.runner.measured;
    const next = Array.from({ length: Math.min(queued, PLACES_READ) }, (_, place) => queue.peek(place) ?? []).flat();
    const upcoming = next.filter(({ attempt }) => attempt > 1).map(({ sample, attempt }) => ({ sample, attempt }));
    return { upcoming, leftOut: this.leftOut };
  }

  private inFlight({ offset, count }: Query<'samples'>): SamplePage {
    const { inFlight, runner } = this.session;
    if (runner.warmingUp) return { rows: [], more: false };
    const rows = inFlight.page(offset, Math.min(count, MAX_PAGE_ROWS)).map(
      ({ id, attempt, worker, age_s, chunks, preview }): SampleRow => ({
        id,
        attempt,
        worker,
        status: 'in-flight',
        error: null,
        duration_ms: age_s * 1000,
        tokens: chunks,
        preview: preview(),
      }),
    );
    return { rows, more: offset + rows.length < inFlight.size };
  }

  private unissued(id: number): SampleDetail | null {
    const found = this.session.runner.measured.queue.holds(id) ? this.rowOf(id) : null;
    return (
      found && { id, row: found.number, input: inputText(found.row.input), output: null, metrics: {}, attempts: [] }
    );
  }

  /** The dataset is ready only once the load has started, and is closed at the end. */
  private rowOf(sample: number): ReturnType<Dataset['rowFor']> | null {
    const { loadStarted, phase, parts } = this.session;
    return loadStarted && phase !== 'ending' ? parts.dataset.rowFor(sample) : null;
  }
}
