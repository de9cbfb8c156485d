import { MAX_DETAIL_LENGTH } from '../protocol/inspect.js';
import { stringifyExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';

export const PREVIEW_LENGTH = 160;
const IMAGE_DATA = /("(?:image_)?url":"data:image\/[\w.+-]+;base64,)[\w+/=]+/g;

/** A sample's input for reading: a prompt as it is, chat messages as "role: text", anything else as JSON. */
export function inputText(input: unknown): string {
  if (typeof input === 'string') return cutShort(input);
  if (!isChat(input)) return input === null ? '' : cutShort(JSON.stringify(input, null, 2));
  return cutShort(input.map(({ role, content }) => `${role}: ${textOf(content)}`).join('\n\n'));
}

/** Returns one line that distinguishes an input from the others. For a chat, that is its last message. */
export function inputPreview(input: unknown): string {
  if (isChat(input)) return inputPreview(input.at(-1)?.content);
  const columns = isRecord(input) ? Object.entries(input).map(([name, value]) => `${name}=${textOf(value)}`) : null;
  return oneLine(columns?.join('  ') ?? textOf(input), PREVIEW_LENGTH);
}

/** Removes the bytes of images from an input's JSON, since they would fill the disk. */
export function withoutImageData(json: string): string {
  return json.replace(IMAGE_DATA, '$1…');
}

export function cutShort(text: string): string {
  return text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…` : text;
}

function isChat(input: unknown): input is Record<string, unknown>[] {
  return Array.isArray(input) && input.length > 0 && input.every((each) => isRecord(each) && 'role' in each);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : stringifyExact(value);
}
