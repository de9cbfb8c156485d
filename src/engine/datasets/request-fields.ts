import { oneOf, read, toggle } from '../util/schemas.js';
import { asNumber, isRecord } from '../util/values.js';
import { BadRow } from './columns.js';
import { withoutNulls } from './conversation.js';
import { parseJson } from './json-rows.js';

/** A field of a request that the column of the same name fills. Datasets use these names for other things too. */
export interface RequestField {
  /** What the cell must hold, for a warning. */
  expected: string;
  needsChat: boolean;
  /** A line break alone is a value, and not an empty cell. */
  takesLineBreak?: boolean;
  /** Returns the request's value, `null` if the cell asks for nothing, or `undefined` if it is unusable. */
  read(cell: unknown): unknown;
}

export const SAMPLING_COLUMNS = [
  'temperature',
  'top_p',
  'top_k',
  'min_p',
  'frequency_penalty',
  'presence_penalty',
  'repetition_penalty',
];

const NUMBER: RequestField = { expected: 'a number', needsChat: false, read: numberIn };
const SWITCH: RequestField = { expected: 'true or false', needsChat: false, read: switchIn };
const OBJECT: RequestField = { expected: 'a JSON object', needsChat: false, read: objectIn };

export const REQUEST_FIELDS: Record<string, RequestField> = {
  ...Object.fromEntries(SAMPLING_COLUMNS.map((name) => [name, NUMBER])),
  top_k: { expected: 'a whole number', needsChat: false, read: wholeNumberIn },
  stop: { expected: 'a text or a JSON list of texts', needsChat: false, takesLineBreak: true, read: stopIn },
  ignore_eos: SWITCH,
  logit_bias: OBJECT,
  response_format: { expected: 'a JSON object with a type such as json_schema', needsChat: false, read: formatIn },
  tools: { expected: 'a JSON list of tool definitions', needsChat: true, read: toolsIn },
  tool_choice: { expected: 'auto, none, required or a JSON object', needsChat: true, read: toolChoiceIn },
  parallel_tool_calls: { ...SWITCH, needsChat: true },
  reasoning_effort: { expected: 'a word such as low', needsChat: true, read: wordIn },
  chat_template_kwargs: { ...OBJECT, needsChat: true },
};

/** A comma is a decimal comma, except in a number such as 1,000, which may be a thousand. */
function numberIn(cell: unknown): number | undefined {
  if (typeof cell !== 'string') return asNumber(cell);
  return /^\s*[1-9]\d{0,2},\d{3}\s*$/.test(cell) ? undefined : asNumber(cell.replace(',', '.'));
}

function wholeNumberIn(cell: unknown): number | undefined {
  const number = numberIn(cell);
  return Number.isInteger(number) && !/\.000\s*$/.test(String(cell)) ? number : undefined;
}

function switchIn(cell: unknown): boolean | undefined {
  const word = String(cell).trim();
  return word === '1' || word === '0' ? word === '1' : read(toggle, word);
}

function wordIn(cell: unknown): string | undefined {
  return typeof cell === 'string' && /^\s*\w+\s*$/.test(cell) ? cell.trim() : undefined;
}

function objectIn(cell: unknown): Record<string, unknown> | undefined {
  const value = jsonIn(cell);
  return isRecord(value) ? withoutNulls(value) : undefined;
}

function toolChoiceIn(cell: unknown): unknown {
  return read(oneOf('auto', 'none', 'required', 'any'), wordIn(cell)) ?? objectIn(cell);
}

/** A bare JSON schema has a type too, but is not a response format. */
function formatIn(cell: unknown): unknown {
  const format = objectIn(cell);
  return typeof format?.type === 'string' && !['object', 'array'].includes(format.type) ? format : undefined;
}

/** Text such as `[END]` is a stop sequence of its own, but text that starts like a list of texts must be one. */
function stopIn(cell: unknown): unknown {
  if (typeof cell === 'string' && !/^\s*\[\s*["'\]]/.test(cell)) return cell;
  const value = jsonIn(cell);
  return Array.isArray(value) && value.every((item) => typeof item === 'string') ? value : undefined;
}

function toolsIn(cell: unknown): unknown {
  const value = jsonIn(cell);
  const tools = (Array.isArray(value) ? value : [value]).map((item) => toolOf(jsonIn(item)));
  if (tools.includes(undefined)) return undefined;
  return tools.length === 0 ? null : tools;
}

/** Many datasets list bare functions, which the chat API takes only inside `{type: 'function', function}`. */
function toolOf(item: unknown): unknown {
  if (!isRecord(item)) return undefined;
  const { type = 'function', ...definition } = withoutNulls(item);
  if (type !== 'function') return typeof type === 'string' ? item : undefined;
  if (typeof definition.name !== 'string')
    return item.type || definition.function ? { type, ...definition } : undefined;
  const { input_schema: schema, ...others } = definition;
  return { type, function: schema === undefined ? others : { ...others, parameters: schema } };
}

/** Tables, and datasets whose rows differ in shape, hold lists and objects as JSON text. */
function jsonIn(cell: unknown): unknown {
  if (typeof cell !== 'string') return cell;
  try {
    return parseJson(cell, '');
  } catch (error) {
    if (error instanceof BadRow) return undefined;
    throw error;
  }
}
