import { isRecord } from '../util/values.js';
import { BadRow, cellOf, isEmpty, type Omission, type OnOmission, shown } from './columns.js';

export type Message = Record<string, unknown> & { role: string };

/** Maps ShareGPT's speakers to roles. A tool's result has no call id there, so it becomes a user message. */
const ROLES = new Map([
  ...['human', 'user', 'observation', 'tool'].map((speaker) => [speaker, 'user'] as const),
  ...['gpt', 'chatgpt', 'bing', 'bard', 'model', 'assistant', 'function_call'].map(
    (speaker) => [speaker, 'assistant'] as const,
  ),
  ['system', 'system'],
]);
const NOT_ASKING = ['assistant', 'system', 'developer'];

const NO_QUESTION: Omission = {
  code: 'rows_skipped',
  rule: 'A conversation with no message from the user is left out.',
};
const OPENING: Omission = {
  code: 'first_turns_cut',
  rule: "What the assistant says before the user's first message is not sent.",
};
const ANSWER: Omission = {
  code: 'last_turns_cut',
  rule: "What follows the user's last message is not sent, because the server generates the reply.",
};

/** Converts a ShareGPT or OpenAI turn to an OpenAI message. */
export function toMessage(turn: unknown, index: number): Message {
  const record = isRecord(turn) ? turn : {};
  const speaker = cellOf(record, 'role', 'from');
  if (typeof speaker !== 'string')
    throw new BadRow(
      `message ${index + 1} has no "role" or "from".\nFix or remove the row, or choose another --column.`,
    );
  const name = speaker.trim().toLowerCase();
  const content = cellOf(record, 'content', 'value', 'text') ?? null;
  const isOpenAi = typeof cellOf(record, 'role') === 'string';
  const role =
    isOpenAi && name === 'tool' ? name : (ROLES.get(name) ?? (isOpenAi && /^[a-z_]+$/.test(name) ? name : undefined));
  if (role === undefined)
    throw new BadRow(`message ${index + 1} is from ${shown(speaker)}.\nCall the speaker user, assistant or system.`);
  const isSaid = typeof content === 'string' || Array.isArray(content) || (content === null && role === 'assistant');
  if (!isSaid) throw new BadRow(`the text of message ${index + 1} is ${shown(content)}.\nFix or remove the row.`);
  if (!isOpenAi) return { role, content: content ?? '' };
  const message = { role, content: Array.isArray(content) ? content.map(withoutNulls) : content };
  const others = Object.keys(record).filter(isOtherField);
  if (others.length === 0) return message;
  return { ...message, ...withoutNulls(Object.fromEntries(others.map((key) => [key, record[key]]))) };
}

function isOtherField(key: string): boolean {
  return key !== 'role' && key !== 'content' && !/^\s*(role|content|value|text)\s*$/i.test(key);
}

/** Returns the part of a conversation that asks for a reply, or `null` if there is none. */
export function promptMessages(messages: Message[], note: OnOmission): Message[] | null {
  const last = messages.findLastIndex(({ role, content }) => !NOT_ASKING.includes(role) && !isEmpty(content));
  if (last === -1) {
    note(NO_QUESTION);
    return null;
  }
  // Many chat templates refuse a conversation that the assistant opens. A call of a tool stays with its result.
  const first = messages.findIndex(({ role, tool_calls }) => !NOT_ASKING.includes(role) || tool_calls !== undefined);
  const sent = messages.slice(0, last + 1).filter(({ role }, index) => index >= first || role !== 'assistant');
  if (sent.length <= last) note(OPENING);
  if (last < messages.length - 1) note(ANSWER);
  return sent;
}

/** Parquet gives each object the fields of all the others, as nulls, which servers refuse. */
export function withoutNulls<T>(value: T): T {
  return isRecord(value) ? (Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)) as T) : value;
}

const TEXT_TYPES = ['text', 'input_text', 'output_text'];
/** The chat API calls these `image_url` and so on. */
const LOCAL_MEDIA_TYPES = ['image', 'video', 'audio'];

/** Datasets write a part with text in several ways, and servers take only `{type: 'text', text}`. */
export function withTextParts(parts: unknown[], note: OnOmission): unknown[] {
  const converted = parts.map(asTextPart);
  if (!converted.every(isChatPart)) {
    note({
      code: 'parts_unrecognised',
      rule: "A part of a message that is not in the form of the chat API is sent as written, and the server may refuse it. Anthropic's parts need --api messages.",
    });
  }
  return converted;
}

function asTextPart(part: unknown): unknown {
  if (typeof part === 'string') return { type: 'text', text: part };
  if (!isRecord(part) || (part.type === 'text' && typeof part.text === 'string')) return part;
  const type = String(cellOf(part, 'type') ?? 'text');
  const text = cellOf(part, 'text', 'value', 'content');
  return TEXT_TYPES.includes(type.trim().toLowerCase()) && typeof text === 'string' ? { type: 'text', text } : part;
}

/** In the chat API, a part holds its data under the name of its type. */
function isChatPart(part: unknown): boolean {
  if (!isRecord(part) || typeof part.type !== 'string') return false;
  return Object.hasOwn(part, part.type) && !LOCAL_MEDIA_TYPES.includes(part.type);
}
