import type { EndedSample, SampleStatus, TurnPlace } from '../protocol/attempt.js';
import { type Blob, bytesOf, type Db } from './schema.js';

type LastTurn = TurnPlace & { sample: number; status: SampleStatus | null; worker: string };
type StoredReply = Pick<TurnPlace, 'conversation'> & Pick<EndedSample, 'output' | 'reasoning_length'>;

/** Yields the last attempt of each conversation, in the order of their numbers. */
export function readLastTurns(db: Db): Iterable<LastTurn> {
  // With a single `max`, SQLite takes the other columns from the row that has it.
  const query = `SELECT conversation, turn, turns, sample, status, worker, max(turn * 1000000 + attempt) FROM attempts
    WHERE conversation IS NOT NULL GROUP BY conversation ORDER BY conversation`;
  return db.prepare(query).iterate() as Iterable<LastTurn>;
}

/** Yields the completed turns of some conversations, each in its order. */
export function* readReplies(db: Db, conversations: number[]): Generator<StoredReply> {
  const query = `SELECT conversation, output, reasoning_length FROM attempts
    WHERE status = 'completed' AND conversation IN (SELECT value FROM json_each(?)) ORDER BY sample`;
  const rows = db.prepare(query).iterate([JSON.stringify(conversations)]);
  for (const row of rows as Iterable<Omit<StoredReply, 'output'> & { output: Blob }>)
    yield { ...row, output: bytesOf(row.output).toString() };
}
