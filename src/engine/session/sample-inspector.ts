import type { Dataset } from '../protocol/dataset.js';
import {
  MAX_PAGE_ROWS,
  type Query,
  type QueryResult,
  type SampleDetail,
  type SamplePage,
  type SampleRow,
} from '../protocol/inspect.js';
import { inputPreview, inputText } from '../store/input-text.js';
import { BenchtopError } from '../util/errors.js';
import type { Session } from './session.js';

/** Shows and steers single samples. What is queued or in flight is known here; the rest is in the record. */
export class SampleInspector {
  /** Making a row can take a while, and the same ones are asked for again and again. */
  private previews = new Map<number, string>();
  private readonly asking = new Set<number>();

  constructor(private readonly session: Session) {}

  async inspect(query: Query): Promise<QueryResult> {
    if (query.about === 'samples' && query.list === 'queued') return this.queued(query);
    if (query.about === 'samples' && query.list === 'in-flight') return this.inFlight(query);
    const answer = await this.session.parts.journal.inspect(query);
    return answer === null && query.about === 'sample' ? this.unissued(query.id) : answer;
  }

  async cancel(sample: number): Promise<string> {
    const { inFlight, runner } = this.session;
    const attempt = inFlight.cancel(sample);
    if (attempt !== null) {
      await this.session.until(() => attempt.end !== null);
      return attempt.end?.status === 'cancelled' ? `Sample ${sample} is cancelled.` : `Sample ${sample} ended first.`;
    }
    if (!runner.measured.queue.holds(sample)) return `Sample ${sample} is neither queued nor in flight.`;
    inFlight.dropped.add(sample);
    return `Sample ${sample} will be cancelled when its turn comes.`;
  }

  async retry(sample: number): Promise<string> {
    const { inFlight, runner, counts, parts } = this.session;
    const pending = (): boolean => inFlight.has(sample) || runner.measured.queue.holds(sample);
    if (inFlight.dropped.delete(sample)) return `Sample ${sample} will run after all.`;
    if (pending() || this.asking.has(sample)) return `Sample ${sample} is queued or in flight already.`;
    this.asking.add(sample);
    const detail = await parts.journal
      .inspect({ about: 'sample', id: sample })
      .finally(() => this.asking.delete(sample));
    const last = detail?.attempts.at(-1);
    if (last?.status !== 'failed' && last?.status !== 'cancelled')
      throw new BenchtopError(`Only a failed or cancelled sample can run again, and sample ${sample} is neither.`);
    const { queue, clock } = runner.measured;
    const ending = runner.judging || this.session.stopping || this.session.conclusion !== null;
    if (ending || !queue.rerun(sample, last.attempt, clock.read()))
      throw new BenchtopError('Issuing is over. Once the session has ended: benchtop continue --retry-failed');
    counts[last.status]--;
    this.session.advance();
    return `Sample ${sample} is next in the queue.`;
  }

  private queued({ offset, count }: Query<'samples'>): SamplePage {
    const { runner, inFlight } = this.session;
    const total = this.session.conclusion === null ? runner.measured.queued : 0;
    const length = Math.max(0, Math.min(count, MAX_PAGE_ROWS, total - offset));
    const tickets = Array.from({ length }, (_, index) => runner.measured.queue.peek(offset + index) ?? []).flat();
    const rows = tickets.map(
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

  private inFlight({ offset, count }: Query<'samples'>): SamplePage {
    const { inFlight, runner } = this.session;
    if (runner.warming) return { rows: [], more: false };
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
    const { loading, conclusion, parts } = this.session;
    return loading && conclusion === null ? parts.dataset.rowFor(sample) : null;
  }
}
