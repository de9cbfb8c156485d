import type { GpuId } from './gpu-id.js';

export type TokenSource = 'usage' | 'tokenizer' | 'chunks';

/** The kernel stamps bytes when they arrive. In user space they are stamped when they are read, which a busy client does late. */
export type TimingSource = 'kernel' | 'userspace';

export interface SampleError {
  /** A short name by which failures are grouped, such as `http_500` or `timeout`. */
  kind: string;
  message: string;
  /** How long the server asked the client to wait, in its `Retry-After` header. It is not recorded. */
  retryAfterMs?: number;
  /** The machine was too short of processes, memory or descriptors to start the job, so it never ran. It is not recorded. */
  transient?: boolean;
}

/** What a target observed of one attempt. Times are on the session's clock, stamped where the I/O happened. */
export interface Reply {
  /** This is `null` if the request was never sent. */
  sentMs: number | null;
  endedMs: number;
  /** When each chunk with generated text came. Empty unless the reply was streamed. */
  chunkMs: number[];
  /** Only replies that came over HTTP have this. */
  timingSource?: TimingSource;
  /** The chunks that have the time of a later one, because a late read merged them. It is known only with kernel timestamps. */
  mergedChunks?: number;
  /** This is 1 if the first chunk is among them, so that TTFT reads high, and otherwise 0. */
  mergedFirstChunks?: number;
  output: string;
  inputTokens: number | null;
  outputTokens: number | null;
  /** The tokens in the first chunk and any hidden ones before it, where the server says. */
  firstChunkTokens: number | null;
  /** From the first chunk to the end of generation, if tokens came after the last text. */
  decodeMs?: number | null;
  /** Output tokens that the server counted and the stream does not account for. TPOT cannot be trusted if there are any. */
  hiddenTokens?: number;
  /** How much of `output` came in the first chunk, for a tokenizer to count. */
  firstChunkLength?: number | null;
  /** The input tokens that the server took from its prefix cache, where it says. */
  cachedTokens?: number | null;
  /** How much of the start of `output` is reasoning, which a conversation leaves out of its history. */
  reasoningLength?: number;
  /** The number of texts or documents in the request, for an API that takes several. */
  inputCount?: number;
  /** The length that was asked for, if the server was told not to stop sooner. */
  askedTokens?: number | null;
  tokenSource: TokenSource | null;
  exitCode: number | null;
  error: SampleError | null;
}

export type SampleStatus = 'completed' | 'failed' | 'cancelled';

/** A sample's place in its conversation. Conversations and turns count from 0. */
export interface TurnPlace {
  conversation: number;
  turn: number;
  /** How many turns the conversation has in all. */
  turns: number;
}

/** One attempt at a sample. It is recorded when issued and again when it has ended. */
export interface Attempt {
  /** Warm-up samples have negative ids. */
  sample: number;
  attempt: number;
  row: number;
  stage: number;
  worker: string;
  /** The GPUs that a job was given. */
  gpus?: GpuId[];
  /** The node that ran the job or sent the request, in a session on several machines. */
  host?: string;
  place?: TurnPlace;
  /** Its row's value in the column of `--group-by`. */
  group?: string;
  /** The input, as JSON. For a turn of a conversation, it is only the messages that the turn adds. */
  input: string;
  /** When the load pattern wanted it sent. */
  plannedMs: number;
  issuedMs: number;
  /** Its own log, if it has one, relative to the session's folder. */
  log: string | null;
  disturbed: boolean;
  end: { status: SampleStatus; reply: Reply } | null;
}

/** A reply with nothing measured, for a target to add to. */
export function emptyReply(endedMs: number, error: SampleError | null): Reply {
  const tokens = { inputTokens: null, outputTokens: null, firstChunkTokens: null, tokenSource: null };
  return { sentMs: null, endedMs, chunkMs: [], output: '', ...tokens, exitCode: null, error };
}

/** An attempt that has ended, as the statistics see it. The fields are named after their columns in `events.db`. */
export interface EndedSample {
  sample: number;
  attempt: number;
  stage: number;
  worker: string;
  status: SampleStatus;
  disturbed: boolean;
  planned_ms: number;
  issued_ms: number;
  sent_ms: number | null;
  ended_ms: number | null;
  chunk_ms: ArrayLike<number>;
  input_tokens: number | null;
  output_tokens: number | null;
  first_chunk_tokens: number | null;
  /** Files of format 1 lack these two. */
  decode_ms?: number | null;
  hidden_tokens?: number | null;
  /** Files before format 3 lack these. */
  conversation?: number | null;
  turn?: number | null;
  turns?: number | null;
  group_name?: string | null;
  reasoning_length?: number | null;
  input_count?: number | null;
  /** Files before format 5 lack these. */
  timing_source?: TimingSource | null;
  merged_chunks?: number | null;
  merged_first_chunks?: number | null;
  token_source: TokenSource | null;
  cached_tokens: number | null;
  asked_tokens: number | null;
  error: SampleError | null;
  output: string | null;
}

export function endedSampleOf(attempt: Attempt, { status, reply }: NonNullable<Attempt['end']>): EndedSample {
  return {
    sample: attempt.sample,
    attempt: attempt.attempt,
    stage: attempt.stage,
    worker: attempt.worker,
    status,
    disturbed: attempt.disturbed,
    planned_ms: attempt.plannedMs,
    issued_ms: attempt.issuedMs,
    sent_ms: reply.sentMs,
    ended_ms: reply.endedMs,
    chunk_ms: reply.chunkMs,
    input_tokens: reply.inputTokens,
    output_tokens: reply.outputTokens,
    first_chunk_tokens: reply.firstChunkTokens,
    decode_ms: reply.decodeMs,
    hidden_tokens: reply.hiddenTokens,
    conversation: attempt.place?.conversation,
    turn: attempt.place?.turn,
    turns: attempt.place?.turns,
    group_name: attempt.group,
    reasoning_length: reply.reasoningLength,
    input_count: reply.inputCount,
    timing_source: reply.timingSource,
    merged_chunks: reply.mergedChunks,
    merged_first_chunks: reply.mergedFirstChunks,
    token_source: reply.tokenSource,
    cached_tokens: reply.cachedTokens ?? null,
    asked_tokens: reply.askedTokens ?? null,
    error: reply.error,
    output: reply.output,
  };
}
