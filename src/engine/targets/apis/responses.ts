import { asMessages } from '../../protocol/dataset.js';
import { isRecord } from '../../util/values.js';
import { asRecord, asText, recordsIn, serverMessage } from '../json.js';
import type { ApiAdapter, Json } from './api-adapter.js';
import { contentParts, convertTools, imageIn, toolCalls } from './chat-form.js';
import { checkReply, generationBody } from './openai-request.js';
import { type EventReader, type ReplyPart, TypedEventDecoder } from './typed-event-decoder.js';

const TEXT_DELTA = /^response\.(output_text|refusal|function_call_arguments|custom_tool_call_input)\.delta$/;
const REASONING_DELTA = /^response\.reasoning(_text|_summary_text)?\.delta$/;
const LAST_EVENT = /^response\.(completed|incomplete|failed)$/;

/** OpenAI's Responses API. Each request carries its whole history, so the server need not store any. */
export const responses: ApiAdapter = {
  path: '/responses',
  requestBody(plan, model, row) {
    const input = typeof row.input === 'string' ? row.input : asMessages(row.input).flatMap(itemsOf);
    return generationBody(plan, row, { store: false, ...fieldsOf(row.body ?? {}), model, input }, 'max_output_tokens');
  },
  checkReply,
  newDecoder: () => new TypedEventDecoder(new ResponseReader()),
};

/** A tool's call and its result are items of their own, beside the messages. */
function itemsOf(message: Json): Json[] {
  const { role, content } = message;
  const converted = Array.isArray(content) ? contentParts(content).map((part) => partOf(part, role)) : content;
  if (role === 'tool') return [{ type: 'function_call_output', call_id: message.tool_call_id, output: converted }];
  const calls = toolCalls(message).map(({ id, name, json }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: json,
  }));
  return !content && calls.length > 0 ? calls : [{ type: 'message', role, content: converted ?? '' }, ...calls];
}

function partOf(part: Json, role: unknown): Json {
  if (part.type === 'text') return { type: role === 'assistant' ? 'output_text' : 'input_text', text: part.text };
  const image = imageIn(part);
  return image === null ? part : { type: 'input_image', image_url: image.url, detail: image.detail ?? 'auto' };
}

function fieldsOf({
  tools,
  tool_choice: choice,
  response_format: format,
  reasoning_effort: effort,
  ...others
}: Json): Json {
  const { json_schema: schema, ...kind } = asRecord(format);
  return {
    tools: convertTools(tools, (definition) => ({ type: 'function', ...definition })),
    tool_choice: isRecord(choice) && isRecord(choice.function) ? { type: 'function', ...choice.function } : choice,
    text: format ? { format: { ...kind, ...asRecord(schema) } } : null,
    reasoning: effort ? { effort } : null,
    ...others,
  };
}

class ResponseReader implements EventReader {
  readonly noun = 'a response';
  readonly ending = 'response.completed';
  private hasDeltas = false;

  readEvent(type: string, event: Json): ReplyPart {
    const isText = TEXT_DELTA.test(type);
    if (isText || REASONING_DELTA.test(type)) {
      this.hasDeltas = true;
      return isText ? { text: asText(event.delta) } : { reasoning: asText(event.delta) };
    }
    if (LAST_EVENT.test(type)) {
      const response = { status: type.slice('response.'.length), ...asRecord(event.response) };
      // The last event repeats the whole output, which is new only if the server streamed none of it.
      return { ...(this.hasDeltas ? {} : outputOf(response)), ...endOf(response), last: true };
    }
    const name = type === 'response.output_item.added' ? asText(asRecord(event.item).name) : '';
    this.hasDeltas ||= name !== '';
    return name === '' ? {} : { text: name };
  }

  readBody(body: Json): ReplyPart | null {
    return Array.isArray(body.output) ? { ...outputOf(body), ...endOf(body) } : null;
  }
}

function outputOf({ output }: Json): ReplyPart {
  const textIn = (parts: unknown): string =>
    recordsIn(parts).reduce((all, part) => all + asText(part.text ?? part.refusal), '');
  let [reasoning, text] = ['', ''];
  for (const item of recordsIn(output)) {
    if (item.type === 'reasoning') reasoning += textIn(item.content) || textIn(item.summary);
    else text += textIn(item.content) + asText(item.name) + asText(item.arguments ?? item.input);
  }
  return { reasoning, text };
}

function endOf(response: Json): ReplyPart {
  const counts = asRecord(response.usage);
  const usage = {
    input: counts.input_tokens,
    output: counts.output_tokens,
    cached: asRecord(counts.input_tokens_details).cached_tokens,
    reasoning: asRecord(counts.output_tokens_details).reasoning_tokens,
  };
  return { usage, finished: true, error: failureOf(response) };
}

/** A response that reaches `max_output_tokens` is called incomplete, but has not failed. */
function failureOf({ status, error, incomplete_details: details }: Json): string | null {
  if (error) return serverMessage(error);
  if (asRecord(details).reason === 'content_filter') return "the server's content filter ended the response";
  const hasFailed = typeof status === 'string' && status !== 'completed' && status !== 'incomplete';
  return hasFailed ? serverMessage(`the response has the status "${status}"`) : null;
}
