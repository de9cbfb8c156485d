import type { EndedSample, TurnPlace } from '../protocol/attempt.js';
import { asMessages, type Row } from '../protocol/dataset.js';
import type { QueuedSample } from './sample-source.js';

/** A conversation that has turns left to send. */
export interface Conversation extends Omit<TurnPlace, 'turn'> {
  /** The model's reply to each turn so far, so its length is the number of the next turn. */
  replies: string[];
  /** It ends after this many turns. That is fewer than `turns` if its step ended before it did. */
  endsAfter: number;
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
  const input = [...asMessages(first.input)];
  for (const [index, content] of replies.entries()) {
    const { messages = [] } = laterTurns[index] ?? {};
    if (messages[0]?.role !== 'assistant') input.push({ role: 'assistant', content });
    input.push(...messages);
  }
  return { row: { ...first, input, output: turn.output ?? first.output }, added: turn.messages };
}

/** A chat client sends a reply back without its reasoning. One that ended while reasoning is sent whole, so that the history grows. */
export function replyText({ output, reasoning_length }: Pick<EndedSample, 'output' | 'reasoning_length'>): string {
  return output?.slice(reasoning_length ?? 0) || (output ?? '');
}
