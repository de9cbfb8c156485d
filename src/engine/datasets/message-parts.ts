import { isRecord } from '../util/values.js';
import { cellOf, type Note } from './columns.js';

const TEXT_TYPES = ['text', 'input_text', 'output_text'];
/** The chat API calls these `image_url` and so on. */
const LOCAL_MEDIA_TYPES = ['image', 'video', 'audio'];

/** Datasets write a part with text in several ways, and servers take only `{type: 'text', text}`. */
export function withTextParts(parts: unknown[], note: Note): unknown[] {
  const converted = parts.map(asTextPart);
  if (!converted.every(isChatPart)) {
    note({
      code: 'parts_unrecognised',
      rule: 'A part of a message that is not in the form of the chat API is sent as written, and the server may refuse it.',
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
