import type { Inspect, Query, Topic } from '../../engine/protocol/inspect.js';
import type { SampleCounts } from '../../engine/protocol/snapshot.js';
import { messageOf } from '../../engine/util/errors.js';
import type { Answers, QueryRequest } from '../state/queries.js';

const RETRY_MS = 2000;
/** A query that is due this soon is repeated now, since the next tick would be late. */
const EARLY_MS = 50;

/** Caches only the answers that the screen needs. At most one query per topic is in flight. */
export class QueryCache {
  private answers: Answers = {};
  private wanted = new Map<Topic, QueryRequest>();
  private counts: SampleCounts | null = null;
  private readonly open = new Set<Topic>();
  private readonly asked = new Map<Topic, { text: string; atMs: number }>();

  constructor(
    private readonly inspect: Inspect,
    private readonly onAnswers: (answers: Answers) => void,
  ) {}

  update(needs: QueryRequest[], counts: SampleCounts): void {
    const byTopic = new Map(needs.map((request) => [request.query.about, request]));
    this.wanted = byTopic;
    this.counts = counts;
    const kept = Object.entries(this.answers).filter(([about]) => byTopic.has(about as Topic));
    if (kept.length < Object.keys(this.answers).length) {
      this.answers = Object.fromEntries(kept);
      this.onAnswers(this.answers);
    }
    for (const about of this.asked.keys()) if (!byTopic.has(about)) this.asked.delete(about);
    for (const [about, { query, everyMs }] of byTopic) {
      const last = this.asked.get(about);
      const waitMs = this.answers[about]?.failure ? RETRY_MS : everyMs;
      const fresh = last?.text === JSON.stringify(query) && performance.now() - last.atMs < waitMs - EARLY_MS;
      if (!fresh && !this.open.has(about)) void this.ask(query, counts);
    }
  }

  /** Makes every answer due again. */
  expire(): void {
    this.asked.clear();
  }

  private async ask(query: Query, counts: SampleCounts): Promise<void> {
    const { about } = query;
    this.open.add(about);
    this.asked.set(about, { text: JSON.stringify(query), atMs: performance.now() });
    const outcome = await this.inspect(query).then(
      (answer) => ({ answer, failure: null }),
      (error) => ({ answer: undefined, failure: messageOf(error) }),
    );
    this.answers = { ...this.answers, [about]: { query, counts, ...outcome } };
    this.open.delete(about);
    this.onAnswers(this.answers);
    // The screen may have needed something else while this was in flight.
    if (JSON.stringify(this.wanted.get(about)?.query ?? query) !== JSON.stringify(query))
      this.update([...this.wanted.values()], this.counts ?? counts);
  }
}
