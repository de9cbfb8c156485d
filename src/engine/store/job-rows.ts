// The driver takes several microseconds for each value of a row, so SQLite joins these rows into JSON instead.
import type { SampleError, SampleStatus } from '../protocol/attempt.js';
import { parseExact } from '../util/json-exact.js';
import type { Db } from './schema.js';

/** Inputs may be long, and the text of a chunk must fit into one string. */
const CHUNK_ROWS = 2000;

export interface JobRows {
  jobs: [sample: number, rank: number, input: unknown];
  attempts: [
    sample: number,
    attempt: number,
    status: SampleStatus | null,
    worker: string,
    issuedMs: number,
    durationUs: number | null,
    error: SampleError | null,
    gpus: number[] | null,
    input: unknown,
  ];
  sample_metrics: [sample: number, atMs: number, name: string, value: number | null];
  job_memory: [sample: number, attempt: number, peakMb: number];
}

type Table = keyof JobRows;

/** Follows the tables that describe jobs. A row that is replaced gets a new rowid, so it is read again. */
export class JobRowReader {
  private readonly lastRowids: Record<Table, number> = { jobs: 0, attempts: 0, sample_metrics: 0, job_memory: 0 };
  private readonly statements = new Map<string, ReturnType<Db['prepare']>>();
  /** Each table's values, as SQL for their JSON. Formats 1 and 2 lack `jobs` and `attempts.gpus`. */
  private readonly values: Record<Table, string[] | null>;

  constructor(private readonly db: Db) {
    const hasQueue = db.prepare("SELECT 1 FROM pragma_table_info('jobs')").all().length > 0;
    this.values = {
      jobs: hasQueue
        ? [
            'sample',
            'quote(rank)',
            "iif(EXISTS (SELECT 1 FROM attempts a WHERE a.sample = jobs.sample), 'null', input)",
          ]
        : null,
      attempts: [
        'sample',
        'attempt',
        'json_quote(status)',
        'json_quote(worker)',
        'issued_ms',
        "ifnull(CAST(1000 * (ended_ms - sent_ms) AS INTEGER), 'null')",
        "ifnull(error, 'null')",
        hasQueue ? "ifnull(gpus, 'null')" : "'null'",
        'input',
      ],
      sample_metrics: ['sample', 'at_ms', 'name', 'value'],
      job_memory: ['sample', 'attempt', 'peak_gpu_memory_mb'],
    };
  }

  /** Hands over the rows that are new since the last call. Returns whether there were any. */
  follow<Name extends Table>(table: Name, take: (row: JobRows[Name]) => void): boolean {
    if (this.values[table] === null) return false;
    const from = this.lastRowids[table];
    const to = this.first<number | null>(`SELECT max(rowid) FROM ${table}`, []) ?? 0;
    for (let done = from; done < to; done += CHUNK_ROWS)
      this.rows(table, 'rowid > ? AND rowid <= ?', [done, Math.min(to, done + CHUNK_ROWS)]).forEach(take);
    this.lastRowids[table] = to;
    return to > from;
  }

  /** A peak is raised in place, so `follow` does not see it change. */
  peaksOf(samples: number[]): JobRows['job_memory'][] {
    return this.rows('job_memory', 'sample IN (SELECT value FROM json_each(?))', [JSON.stringify(samples)]);
  }

  private rows<Name extends Table>(table: Name, condition: string, parameters: unknown[]): JobRows[Name][] {
    const values = this.values[table] ?? [];
    const row = `format('[${values.map(() => '%s').join()}]', ${values.join()})`;
    const text = this.first<string | null>(`SELECT group_concat(${row}) FROM ${table} WHERE ${condition}`, parameters);
    return parseExact(`[${text ?? ''}]`) as JobRows[Name][];
  }

  private first<Value>(query: string, parameters: unknown[]): Value {
    const statement = this.statements.get(query) ?? this.db.prepare(query).raw();
    this.statements.set(query, statement);
    return (statement.all(parameters) as [[Value]])[0][0];
  }
}
