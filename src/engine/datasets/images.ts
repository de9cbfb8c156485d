import { closeSync, constants, openSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import { asMessages, type Dataset, type Row } from '../protocol/dataset.js';
import { IMAGE_TYPES, imageUrl, mediaType, SIGNATURE_BYTES } from '../protocol/images.js';
import { fileCause } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, cellOf, isEmpty } from './columns.js';
import type { Message } from './conversation.js';
import { unpackedTexts } from './json-rows.js';
import { withOverrides } from './synthetic.js';

export const IMAGE_COLUMNS = ['image', 'img'].flatMap((name) =>
  ['', '_url', '_path', '_file'].flatMap((kind) => [`${name}${kind}`, `${name}${kind}s`]),
);

/** The characters of base64 that hold an image's signature. */
const SIGNATURE_CHARACTERS = (SIGNATURE_BYTES * 4) / 3;

/** Returns the URLs of a cell's images, or `undefined` if it holds something else. Paths are relative to `folder`. */
export function imagesIn(cell: unknown, folder: string): string[] | undefined {
  // Hugging Face's datasets hold an image as {bytes, path}.
  const items = [unpackedTexts(cell)]
    .flat()
    .map((item) => (isRecord(item) ? (cellOf(item, 'bytes') ?? cellOf(item, 'url', 'path')) : item));
  const areNamed = items.every((item): item is string => typeof item === 'string' && !isEmpty(item));
  return areNamed ? items.map((item) => urlOf(item.trim(), folder)) : undefined;
}

/** Puts images before the text of the user's first message. */
export function withImages(input: Row['input'], urls: string[]): Message[] {
  const messages = asMessages(input) as Message[];
  const first = Math.max(
    0,
    messages.findIndex(({ role }) => role === 'user'),
  );
  const images = urls.map((url) => ({ type: 'image_url', image_url: { url } }));
  return messages.map((message, index) => {
    if (index !== first) return message;
    const { content } = message;
    return {
      ...message,
      content: [...images, ...(Array.isArray(content) ? content : [{ type: 'text', text: content }])],
    };
  });
}

/** Adds images to each request. They differ by sample and by seed, so none hits the server's cache of images. */
export function withSyntheticImages(
  dataset: Dataset,
  count: number,
  [width, height]: [number, number],
  seed: number,
): Dataset {
  return withOverrides(dataset, {
    rowFor(sample) {
      const { number, row } = dataset.rowFor(sample);
      const urls = Array.from({ length: count }, (_, index) =>
        imageUrl({ width, height, seed: `${seed}/${sample}/${index}` }),
      );
      return { number, row: { ...row, input: withImages(row.input, urls) } };
    },
  });
}

function urlOf(written: string, folder: string): string {
  if (/^(https?:\/\/|data:)/i.test(written)) return written;
  const type = mediaType(Buffer.from(written.slice(0, SIGNATURE_CHARACTERS), 'base64'));
  if (type !== null && /^[\w+/=]+$/.test(written)) return `data:${type};base64,${written}`;
  const path = resolve(folder, written.replace(/^file:\/\//, ''));
  if (mediaType(startOf(path)) === null)
    throw new BadRow(`${oneLine(path)} is not ${IMAGE_TYPES}.\nConvert the file, or remove the row.`);
  return imageUrl({ path });
}

function startOf(path: string): Buffer {
  let fd: number | undefined;
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const bytes = Buffer.alloc(SIGNATURE_BYTES);
    readSync(fd, bytes, 0, bytes.length, 0);
    return bytes;
  } catch (error) {
    throw new BadRow(
      `cannot read the image ${oneLine(path)}: ${fileCause(error)}.\nFix the path, which is relative to the dataset's folder, or remove the row.`,
    );
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
