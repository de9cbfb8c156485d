import { readFileSync } from 'node:fs';
import type { SampleError } from '../../protocol/attempt.js';
import type { Row } from '../../protocol/dataset.js';
import { IMAGE_TYPES, type ImageSource, imageSource, mediaType } from '../../protocol/images.js';
import { fileCause, messageOf } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import type { Json } from '../apis/api-adapter.js';
import { imageIn } from '../apis/chat-form.js';
import { syntheticPng } from './synthetic-png.js';

/** Replaces the row's local and synthetic images with data URLs. It fails if a file has gone since the start. */
export function withImageData(row: Row): Row | SampleError {
  const { input } = row;
  if (!Array.isArray(input) || !input.some(hasParts)) return row;
  try {
    const filled = input.map((each) => (hasParts(each) ? { ...each, content: each.content.map(filledPart) } : each));
    return { ...row, input: filled };
  } catch (error) {
    return { kind: 'image_unreadable', message: oneLine(messageOf(error), 500) };
  }
}

function hasParts(message: unknown): message is Json & { content: unknown[] } {
  return isRecord(message) && Array.isArray(message.content);
}

function filledPart(part: unknown): unknown {
  const image = isRecord(part) ? imageIn(part) : null;
  const source = image && imageSource(image.url);
  return source ? { type: 'image_url', image_url: { ...image, url: dataUrl(source) } } : part;
}

function dataUrl(source: ImageSource): string {
  const bytes = 'path' in source ? readImage(source.path) : syntheticPng(source.width, source.height, source.seed);
  return `data:${mediaType(bytes)};base64,${bytes.toString('base64')}`;
}

function readImage(path: string): Buffer {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new Error(`cannot read the image ${path}: ${fileCause(error)}`);
  }
  if (mediaType(bytes) === null) throw new Error(`${path} is not ${IMAGE_TYPES}`);
  return bytes;
}
