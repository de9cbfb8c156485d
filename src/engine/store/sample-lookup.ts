import type { SampleStatus } from '../protocol/attempt.js';
import {
  type AttemptDetail,
  MAX_PAGE_ROWS,
  type Query,
  type SampleDetail,
  type SamplePage,
  type SampleRow,
} from '../protocol/inspect.js';
import { parseExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { cutShort, inputPreview, inputText, PREVIEW_LENGTH } from './input-text.js';
import { type AttemptRow, INTERRUPTED } from './sample-reader.js';
import { bytesOf, type Db, doublesOf } from './schema.js';

const ATTEMPTS_SHOWN = 20;
/** A list reads only this much of each input. */
const PREVIEW_BYTES = 32 * 1024;
const IS_LAST = 'NOT EXISTS (SELECT 1 FROM attempts later WHERE later.sample = a.sample AND later.attempt > a.attempt)';
const LISTED = `a.sample, a.attempt, worker, status, sent_ms, ended_ms, output_tokens, error, substr(input, 1, ${PREVIEW_BYTES}) AS input`;

/** Each list without its `SELECT`. */
const LISTS = {
  failed: `FROM attempts a INDEXED BY failures WHERE status != 'completed' AND sample >= 0 AND ${IS_LAST} ORDER BY sample DESC`,
  slowest: 'FROM slowest CROSS JOIN attempts a USING (sample, attempt) ORDER BY latency_ms DESC',
  ended: `FROM attempts a WHERE sample >= 0 AND (status IS NOT NULL OR NOT :live) AND ${IS_LAST} ORDER BY sample DESC`,
};

/** Finds samples without reading the whole database. In a session that is not `live`, none is in flight. */
export class SampleLookup {
  private readonly statements = new Map<string, ReturnType<Db['prepare']>>();

  constructor(
    private readonly db: Db,
    private readonly live: boolean,
  ) {}

  page({ list, offset, count }: Query<'samples'>): SamplePage {
    if (list === 'queued' || list === 'in-flight') return { rows: [], more: false };
    const limit = Math.min(count, MAX_PAGE_ROWS);
    const query = `SELECT ${LISTED} ${LISTS[list].replace(':live', this.live ? '1' : '0')} LIMIT ? OFFSET ?`;
    const rows = this.all<AttemptRow>(query, [limit + 1, offset]);
    return { rows: rows.slice(0, limit).map((row) => this.listed(row)), more: rows.length > limit };
  }

  detail(id: number): SampleDetail | null {
    const rows = this.all<AttemptRow>(
      `SELECT * FROM attempts LEFT JOIN job_memory USING (sample, attempt) WHERE sample = ? ORDER BY attempt DESC LIMIT ${ATTEMPTS_SHOWN}`,
      [id],
    );
    const [last] = rows;
    if (last === undefined) return null;
    const metrics = this.all<{ name: string; value: string }>(
      'SELECT name, value FROM sample_metrics WHERE sample = ? AND at_ms >= ?',
      [id, last.issued_ms],
    );
    return {
      id,
      row: last.row,
      input: inputText(parseExact(bytesOf(last.input).toString())),
      output: last.status === null ? null : cutShort(bytesOf(last.output).toString()),
      metrics: Object.fromEntries(metrics.map(({ name, value }) => [JSON.parse(name), JSON.parse(value)])),
      attempts: rows.reverse().map((row) => this.detailed(row)),
    };
  }

  private all<Row>(query: string, values: number[]): Row[] {
    const statement = this.statements.get(query) ?? this.db.prepare(query);
    this.statements.set(query, statement);
    return statement.all(values) as Row[];
  }

  private outcome({ status, error }: AttemptRow): { status: SampleStatus | 'in-flight'; error: SampleRow['error'] } {
    if (status !== null) return { status, error: JSON.parse(error ?? 'null') };
    return this.live ? { status: 'in-flight', error: null } : { status: 'cancelled', error: INTERRUPTED };
  }

  private listed(row: AttemptRow): SampleRow {
    const input = bytesOf(row.input);
    return {
      id: row.sample,
      attempt: row.attempt,
      worker: row.worker,
      ...this.outcome(row),
      duration_ms: row.sent_ms === null || row.ended_ms === null ? null : row.ended_ms - row.sent_ms,
      tokens: row.output_tokens,
      preview:
        input.length < PREVIEW_BYTES
          ? inputPreview(parseExact(input.toString()))
          : oneLine(input.toString(), PREVIEW_LENGTH),
    };
  }

  private detailed(row: AttemptRow): AttemptDetail {
    const chunkMs = doublesOf(row.chunk_ms);
    const since = (atMs: number | null | undefined): number | null =>
      atMs === null || atMs === undefined ? null : atMs - row.planned_ms;
    const gaps = chunkMs.subarray(1).map((atMs, index) => atMs - (chunkMs[index] ?? atMs));
    return {
      attempt: row.attempt,
      worker: row.worker,
      ...(row.host && { host: row.host }),
      ...this.outcome(row),
      disturbed: row.disturbed === 1,
      planned_at: row.planned_ms,
      sent_ms: since(row.sent_ms),
      first_chunk_ms: since(chunkMs[0]),
      last_chunk_ms: since(chunkMs.at(-1)),
      ended_ms: since(row.ended_ms),
      chunks: chunkMs.length,
      longest_gap_ms: gaps.length === 0 ? null : gaps.reduce((longest, gap) => Math.max(longest, gap)),
      input_tokens: row.input_tokens,
      output_tokens: row.output_tokens,
      exit_code: row.exit_code,
      peak_gpu_memory_mb: row.peak_gpu_memory_mb,
      log: row.log,
    };
  }
}
