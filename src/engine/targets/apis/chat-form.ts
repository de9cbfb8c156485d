// Rows are in the chat API's form. The adapters of other APIs read them with these functions.
import { stringifyExact } from '../../util/json-exact.js';
import { isRecord } from '../../util/values.js';
import { asRecord, asText, recordsIn } from '../json.js';
import type { Json } from './api-adapter.js';

interface ToolCall {
  id: unknown;
  name: unknown;
  /** The arguments, as JSON text. */
  json: string;
}

/** Lists a message's content as parts. An empty text has none. */
export function contentParts(content: unknown): Json[] {
  return typeof content === 'string' && content !== '' ? [{ type: 'text', text: content }] : recordsIn(content);
}

/** Returns the `url` and `detail` of a part that is an image. */
export function imageIn({ type, image_url: image }: Json): (Json & { url: string }) | null {
  if (type !== 'image_url') return null;
  return isRecord(image) ? { ...image, url: asText(image.url) } : { url: asText(image) };
}

export function toolCalls({ tool_calls: calls }: Json): ToolCall[] {
  return recordsIn(calls).map((call) => {
    const { name, arguments: given = {} } = asRecord(call.function);
    return { id: call.id, name, json: typeof given === 'string' ? given : stringifyExact(given) };
  });
}

/** Converts the definitions of functions. A tool of any other type is left as it is. */
export function convertTools(tools: unknown, convert: (definition: Json) => Json): Json[] | null {
  if (!Array.isArray(tools)) return null;
  return recordsIn(tools).map((tool) => (isRecord(tool.function) ? convert(tool.function) : tool));
}
