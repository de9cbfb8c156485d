// The driver takes several microseconds for each value of a row, so SQLite joins each column into JSON instead.

import type { SampleError, SampleStatus } from '../protocol/attempt.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { parseExact } from '../util/json-exact.js';
import { type Db, hasAttemptColumn } from './schema.js';

/** Inputs may be long, and the text of a chunk must fit into one string. */
const CHUNK_ROWS = 2000;
/** The first read skips jobs that have an attempt and were never moved, because the attempt holds the same data. */
const ADDS_TO_ATTEMPTS = '(rank != sample OR NOT EXISTS (SELECT 1 FROM attempts a WHERE a.sample = jobs.sample))';

export interface JobRows {
  jobs: [sample: number, rank: number, input: unknown];
  attempts: [
    sample: number,
    attempt: number,
    status: SampleStatus | null,
    worker: string,
    issuedUs: number,
    durationUs: number | null,
    error: SampleError | null,
    gpus: GpuId[] | null,
    host: string | null,
    input: unknown,
  ];
  sample_metrics: [sample: number, atUs: number, name: string, value: number | null];
  job_memory: [sample: number, attempt: number, peakMb: number];
}

type Table = keyof JobRows;

/** Follows the tables that describe jobs. A row that is replaced gets a new rowid, so it is read again. */
export class JobRowReader {
  private readonly lastRowids: Record<Table, number> = { jobs: 0, attempts: 0, sample_metrics: 0, job_memory: 0 };
  private readonly statements = new Map<string, ReturnType<Db['prepare']>>();
  /** Each table's values, as SQL for their JSON. `jobs` and `attempts.gpus` came with format 3, and `host` with 4. */
  private readonly values: Record<Table, string[] | null>;

  constructor(private readonly db: Db) {
    const hasQueue = db.prepare("SELECT 1 FROM pragma_table_info('jobs')").all().length > 0;
    this.values = {
      jobs: hasQueue ? ['sample', 'quote(rank)', 'input'] : null,
      attempts: [
        'sample',
        'attempt',
        `ifnull('"' || status || '"', 'null')`,
        `'"' || worker || '"'`,
        microseconds('issued_ms'),
        `ifnull(${microseconds('ended_ms - sent_ms')}, 'null')`,
        "ifnull(error, 'null')",
        hasQueue ? "ifnull(gpus, 'null')" : "'null'",
        hasAttemptColumn(db, 'host') ? 'json_quote(host)' : "'null'",
        'input',
      ],
      sample_metrics: ['sample', microseconds('at_ms'), 'name', 'value'],
      job_memory: ['sample', 'attempt', wholeIfPossible('peak_gpu_memory_mb')],
    };
  }

  /** Hands over the rows that are new since the last call. Returns whether there were any. */
  follow<Name extends Table>(table: Name, take: (row: JobRows[Name]) => void): boolean {
    if (this.values[table] === null) return false;
    const from = this.lastRowids[table];
    const to = this.first<number | null>(`SELECT max(rowid) FROM ${table}`, [])[0] ?? 0;
    const condition = `rowid > ? AND rowid <= ?${table === 'jobs' && from === 0 ? ` AND ${ADDS_TO_ATTEMPTS}` : ''}`;
    for (let done = from; done < to; done += CHUNK_ROWS)
      this.rows(table, condition, [done, Math.min(to, done + CHUNK_ROWS)], take);
    this.lastRowids[table] = to;
    return to > from;
  }

  /** A peak is raised in place, so `follow` does not see it change. */
  peaksOf(samples: number[], take: (row: JobRows['job_memory']) => void): void {
    this.rows('job_memory', 'sample IN (SELECT value FROM json_each(?))', [JSON.stringify(samples)], take);
  }

  /** `take` gets the same array each time, so it must not keep it. */
  private rows<Name extends Table>(
    table: Name,
    condition: string,
    parameters: unknown[],
    take: (row: JobRows[Name]) => void,
  ): void {
    const values = this.values[table] ?? [];
    const joined = values.map((value) => `group_concat(${value})`);
    const texts = this.first<string | null>(`SELECT ${joined.join()} FROM ${table} WHERE ${condition}`, parameters);
    const columns = texts.map(
      (text, index) => (values[index] === 'input' ? parseExact : JSON.parse)(`[${text ?? ''}]`) as unknown[],
    );
    const row: unknown[] = columns.map(() => null);
    for (let index = 0; index < (columns[0]?.length ?? 0); index++) {
      for (let column = 0; column < columns.length; column++) row[column] = columns[column]?.[index];
      take(row as JobRows[Name]);
    }
  }

  private first<Value>(query: string, parameters: unknown[]): Value[] {
    const statement = this.statements.get(query) ?? this.db.prepare(query).raw();
    this.statements.set(query, statement);
    return (statement.all(parameters) as [Value[]])[0];
  }
}

/** SQLite prints an integer much faster than a real number. */
function microseconds(milliseconds: string): string {
  return `CAST(1000 * (${milliseconds}) AS INTEGER)`;
}

function wholeIfPossible(column: string): string {
  return `iif(${column} = CAST(${column} AS INTEGER), CAST(${column} AS INTEGER), ${column})`;
}
