import type { EndedSample, SampleError, TurnPlace } from '../protocol/attempt.js';
import type { Row } from '../protocol/dataset.js';
import type { QueuedSample } from './sample-source.js';

/** Servers have no code for this in common, so only their message can tell. */
const CONTEXT_MESSAGE = /context (length|size|window)|maximum model length|prompt is too long/i;

/** A conversation that has turns left to send. */
export interface Conversation extends Omit<TurnPlace, 'turn'> {
  /** The model's reply to each turn so far, so its length is the number of the next turn. */
  replies: string[];
  /** The worker that served its last turn, and has its history in the cache. */
  worker: string | null;
  /** This is set while its next turn is one that has been tried before. */
  retry: QueuedSample | null;
}

export interface ConversationsSoFar {
  /** The number of the next conversation, which also chooses its row. */
  next: number;
  /** The turns of all conversations that this step has started, and those of them that a failure has cut off. */
  claimedTurns: number;
  unsentTurns: number;
  open: Conversation[];
}

/** Returns the request for the turn that follows these replies, and the input that the turn adds. */
export function turnRow({ laterTurns = [], ...first }: Row, replies: readonly string[]): { row: Row; added: unknown } {
  const turn = laterTurns[replies.length - 1];
  if (turn === undefined) return { row: first, added: first.input };
  const input = Array.isArray(first.input) ? [...first.input] : [{ role: 'user', content: first.input }];
  for (const [index, content] of replies.entries()) {
    const { messages = [] } = laterTurns[index] ?? {};
    if (messages[0]?.role !== 'assistant') input.push({ role: 'assistant', content });
    input.push(...messages);
  }
  return { row: { ...first, input, output: turn.output ?? first.output }, added: turn.messages };
}

/** A chat client sends a reply back without its reasoning. */
export function replyText({ output, reasoning_length }: Pick<EndedSample, 'output' | 'reasoning_length'>): string {
  return (output ?? '').slice(reasoning_length ?? 0);
}

/** A conversation that has outgrown the context says nothing against its server, so that failure has a kind of its own. */
export function withContextKind(error: SampleError | null): SampleError | null {
  const isRefusal = error !== null && /^(http_(400|413|422|500)|stream_error)$/.test(error.kind);
  return isRefusal && CONTEXT_MESSAGE.test(error.message) ? { ...error, kind: 'context_exceeded' } : error;
}
