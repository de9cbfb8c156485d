import type { Row, Turn } from '../protocol/dataset.js';
import { isRecord } from '../util/values.js';
import { COLUMN_RULES } from './column-rules.js';
import { BadRow, cellOf, findColumn, isEmpty, type Omission, type OnOmission, shown } from './columns.js';
import type { Message } from './conversation.js';
import { parseJson } from './json-rows.js';
import { outputOf } from './lengths.js';
import type { RowConverter } from './rows.js';

const TURNS_COLUMN = 'turns';

const LATER_TURNS: Omission = {
  code: 'later_turns_cut',
  rule: 'Only the first of a list of turns is sent. Add --multi-turn to send them all.',
};

const TURN_FIELDS: Omission = {
  code: 'columns_ignored',
  rule: 'Only the text and the output length of a turn are sent. For images, write the turns as chat messages with image parts.',
};

type PromptMaker = RowConverter & {
  columnIn(fields: Record<string, unknown>): string;
};

/** Lets the prompts be a list of user turns, as in MT-Bench. With `multiTurn`, it splits each conversation into its turns. */
export function conversationRows(prompts: PromptMaker, multiTurn: boolean): RowConverter {
  return {
    forWarmup: prompts.forWarmup?.bind(prompts),
    get trace() {
      return prompts.trace;
    },
    make(record, note) {
      const { value } = record;
      const column = isRecord(value) ? findColumn(value, TURNS_COLUMN) : undefined;
      const turns = isRecord(value) && column !== undefined && prompts.columnIn(value) === column;
      const listed = turns ? userTurnsIn(value[column], note) : null;
      if (listed === null) {
        const row = prompts.make(record, note);
        return row !== null && multiTurn ? splitTurns(row, hasShareGptCall(value)) : row;
      }
      const [first, ...laterTurns] = listed;
      const opening = { ...(value as object), [column as string]: first?.messages[0]?.content };
      const row = prompts.make({ ...record, value: opening }, note);
      if (!multiTurn && laterTurns.length > 0) note(LATER_TURNS);
      return row && { ...row, output: first?.output ?? row.output, ...(multiTurn && { laterTurns }) };
    },
  };
}

/** Returns `null` if the cell is a single prompt or a list of chat messages. */
function userTurnsIn(cell: unknown, note: OnOmission): Turn[] | null {
  const isPacked = typeof cell === 'string' && /^\s*\[\s*["'{]/.test(cell);
  const list = isPacked ? parseJson(cell, 'Write the cell as JSON, with double quotes.') : cell;
  if (!Array.isArray(list) || list.some((turn) => isRecord(turn) && findColumn(turn, 'role', 'from'))) return null;
  return list.map((turn, index) => {
    const content = isRecord(turn) ? cellOf(turn, 'text', 'content', 'prompt') : turn;
    if (typeof content !== 'string' || isEmpty(content))
      throw new BadRow(`turn ${index + 1} is ${shown(content)}, which is no text.\nFix or remove the row.`);
    const length = isRecord(turn) ? outputOf(turn, COLUMN_RULES.lengths, note) : null;
    const filled = isRecord(turn) ? Object.values(turn).filter((cell) => !isEmpty(cell)).length : 1;
    if (filled > (length ? 2 : 1)) note(TURN_FIELDS);
    return { messages: [{ role: 'user', content }], ...(length && { output: length.output }) };
  });
}

/** ShareGPT's tool calls become plain messages, so they are looked for in the row as the file has it. */
function hasShareGptCall(value: unknown): boolean {
  const isCall = (message: unknown): boolean => isRecord(message) && cellOf(message, 'from') === 'function_call';
  return (isRecord(value) ? Object.values(value) : [value]).some((cell) => Array.isArray(cell) && cell.some(isCall));
}

/**
 * A tool's result answers the recorded call, and no other. So a conversation with tools keeps the assistant's recorded
 * messages, while any other drops them for the model's replies.
 */
function splitTurns(row: Row, hasPlainCalls: boolean): Row {
  if (row.trace !== undefined)
    throw new BadRow(
      'it is a row of a trace, which has no turns.\nLeave out --multi-turn: its lengths include the history.',
    );
  if (!Array.isArray(row.input)) return row;
  const messages: Message[] = row.input;
  const isRecorded = hasPlainCalls || messages.some(usesTools);
  const turns: Message[][] = [[]];
  let hasAsked = false;
  for (const message of messages) {
    const { role } = message;
    if (hasAsked && (role === 'assistant' || (role === 'user' && !isRecorded))) {
      turns.push([]);
      hasAsked = false;
    }
    if (role !== 'assistant' || isRecorded) turns.at(-1)?.push(message);
    hasAsked ||= role === 'user' || role === 'tool';
  }
  const [input, ...later] = turns;
  return { ...row, input, laterTurns: later.map((each) => ({ messages: each })) };
}

/** Anthropic's format has a tool's call as a part of the content. */
function usesTools({ role, tool_calls, content }: Message): boolean {
  const hasPart = Array.isArray(content) && content.some((part) => isRecord(part) && part.type === 'tool_use');
  return role === 'tool' || Boolean(tool_calls) || hasPart;
}
