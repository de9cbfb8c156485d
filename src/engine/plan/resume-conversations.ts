import { type Conversation, type ConversationsSoFar, replyText } from '../load/conversation.js';
import type { ResumeState } from '../load/sample-queue.js';
import type { Plan } from '../protocol/plan.js';
import type { Db } from '../store/schema.js';
import { readLastTurns, readReplies } from '../store/turn-reader.js';

/** Finds the conversations that a continued session goes on with, and their histories. */
export function resumeConversations(db: Db, plan: Plan, { again, firstSample }: ResumeState): ConversationsSoFar {
  const attempts = new Map(again.map(({ sample, attempt }) => [sample, attempt]));
  const soFar: ConversationsSoFar = { next: 0, claimedTurns: 0, unsentTurns: 0, open: [] };
  const open = new Map<number, Conversation>();
  for (const { conversation, turn, turns, sample, status, worker } of readLastTurns(db)) {
    soFar.next = conversation + 1;
    const attempt = attempts.get(sample);
    const retry = attempt === undefined ? null : { sample, attempt, retries: plan.patience.retries };
    // A conversation of an earlier step ended with that step, though its last turn may be tried again.
    const turnsLeft = sample < firstSample ? 0 : turns - turn - 1;
    if (sample >= firstSample) soFar.claimedTurns += turns;
    if (retry === null && status !== 'completed') soFar.unsentTurns += turnsLeft;
    else if (retry !== null || turnsLeft > 0)
      open.set(conversation, { conversation, turns, endsAfter: turn + 1 + turnsLeft, replies: [], worker, retry });
  }
  for (const reply of readReplies(db, [...open.keys()])) open.get(reply.conversation)?.replies.push(replyText(reply));
  return { ...soFar, open: [...open.values()] };
}
