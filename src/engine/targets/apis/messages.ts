import { asMessages } from '../../protocol/dataset.js';
import { isRecord } from '../../util/values.js';
import { asRecord, asText, parseJson, recordsIn, tokenCount } from '../json.js';
import type { ApiAdapter, Json } from './api-adapter.js';
import { contentParts, convertTools, imageIn, toolCalls } from './chat-form.js';
import { checkReply, generationBody } from './openai-request.js';
import { type EventReader, type ReplyPart, TypedEventDecoder } from './typed-event-decoder.js';

/** The API requires `max_tokens`, so this is sent if neither a flag nor the row sets it. */
const DEFAULT_OUTPUT = { tokens: 1024, exact: false };
const INPUT_COUNTS = ['input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'];
const DATA_URL = /^data:([^;,]+);base64,/;

/** Anthropic's Messages API. */
export const messages: ApiAdapter = {
  path: '/messages',
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key !== null && { 'x-api-key': key }) }),
  requestBody(plan, model, { input, body = {}, output = DEFAULT_OUTPUT }) {
    const fields = { ...fieldsOf(body), model, ...conversationOf(asMessages(input)) };
    return generationBody(plan, { output }, fields, 'max_tokens');
  },
  checkReply,
  newDecoder: () => new TypedEventDecoder(new MessageReader()),
};

/** System prompts are a field of their own, and the results of one turn's tool calls share a user message. */
function conversationOf(chat: Json[]): Json {
  const system: Json[] = [];
  const turns: Json[] = [];
  let results: Json[] = [];
  for (const message of chat) {
    const { role, content } = message;
    if (role !== 'tool') results = [];
    if (role === 'system' || role === 'developer') system.push(...contentParts(content));
    else if (role !== 'tool') turns.push({ role, content: contentOf(message) });
    else {
      if (results.length === 0) turns.push({ role: 'user', content: results });
      results.push({ type: 'tool_result', tool_use_id: message.tool_call_id, content: contentOf(message) });
    }
  }
  return system.length === 0 ? { messages: turns } : { system, messages: turns };
}

function contentOf(message: Json): string | Json[] {
  if (typeof message.content === 'string' && !message.tool_calls) return message.content;
  const calls = toolCalls(message).map(({ id, name, json }) => ({
    type: 'tool_use',
    id,
    name,
    input: asRecord(parseJson(json)),
  }));
  return [...contentParts(message.content).map(blockOf), ...calls];
}

function blockOf(part: Json): Json {
  const url = imageIn(part)?.url;
  if (url === undefined) return part;
  const [head, type] = DATA_URL.exec(url) ?? [];
  const source = head ? { type: 'base64', media_type: type, data: url.slice(head.length) } : { type: 'url', url };
  return { type: 'image', source };
}

function fieldsOf({ tools, tool_choice: choice, parallel_tool_calls: parallel, stop, ...others }: Json): Json {
  const serial = parallel === false && choice !== 'none' && { disable_parallel_tool_use: true };
  return {
    tools: convertTools(tools, ({ parameters = { type: 'object' }, ...rest }) => ({
      ...rest,
      input_schema: parameters,
    })),
    tool_choice: choice || serial ? { ...toolChoiceOf(choice ?? 'auto'), ...serial } : null,
    stop_sequences: stop ? [stop].flat() : null,
    ...others,
  };
}

function toolChoiceOf(choice: unknown): Json {
  if (!isRecord(choice)) return { type: choice === 'required' ? 'any' : choice };
  return isRecord(choice.function) ? { type: 'tool', name: choice.function.name } : choice;
}

class MessageReader implements EventReader {
  readonly noun = 'a message';
  readonly ending = 'a stop reason or message_stop';
  /** A later usage may repeat, correct or leave out each of the counts of input tokens. */
  private readonly inputs: Record<string, number | null> = {};

  readEvent(type: string, event: Json): ReplyPart {
    const delta = asRecord(event.delta);
    if (type === 'content_block_delta') {
      if (delta.type === 'thinking_delta') return { reasoning: asText(delta.thinking) };
      const text = delta.text ?? delta.partial_json;
      return typeof text === 'string' ? { text } : {};
    }
    if (type === 'content_block_start') {
      const { thinking, text, name } = asRecord(event.content_block);
      return thinking || text || name ? { reasoning: asText(thinking), text: asText(text ?? name) } : {};
    }
    // The count of output tokens at the start is a placeholder.
    if (type === 'message_start')
      return this.usageOf({ ...asRecord(asRecord(event.message).usage), output_tokens: null });
    if (type === 'message_delta') return { ...this.usageOf(asRecord(event.usage)), ...stopOf(delta) };
    return { last: type === 'message_stop' };
  }

  readBody(body: Json): ReplyPart | null {
    if (!Array.isArray(body.content)) return null;
    let [reasoning, text] = ['', ''];
    for (const block of recordsIn(body.content)) {
      reasoning += asText(block.thinking);
      text += asText(block.text ?? block.name) + (isRecord(block.input) ? JSON.stringify(block.input) : '');
    }
    return { reasoning, text, ...this.usageOf(asRecord(body.usage)), ...stopOf(body) };
  }

  /** `input_tokens` leaves out the tokens that were read from the cache or written to it. */
  private usageOf(usage: Json): ReplyPart {
    const { inputs } = this;
    if (INPUT_COUNTS.some((name) => usage[name]))
      for (const name of INPUT_COUNTS) inputs[name] = tokenCount(usage[name]) ?? inputs[name] ?? null;
    const input = INPUT_COUNTS.reduce((sum, name) => sum + (inputs[name] ?? 0), 0);
    return { usage: { input, output: usage.output_tokens, cached: inputs.cache_read_input_tokens } };
  }
}

function stopOf({ stop_reason: reason }: Json): ReplyPart {
  const error = reason === 'refusal' ? 'the server ended the reply with the stop reason "refusal"' : null;
  return { finished: Boolean(reason), error };
}
