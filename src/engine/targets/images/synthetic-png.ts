import { crc32, deflateSync } from 'node:zlib';
import { seededRandom } from '../../util/random.js';

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
const TILE_PIXELS = 16;
const BIT_DEPTH = 8;
const INDEXED_COLOUR = 3;
/** With this filter, a row of zeros repeats the row above it. */
const FILTER_UP = 2;

/** Draws tiles of random colours. Tiles compress quickly, and a vision encoder's work depends only on the size. */
export function syntheticPng(width: number, height: number, seed: string): Buffer {
  const random = seededRandom(0, `image ${seed}`);
  const byte = (): number => Math.floor(random() * 256);
  const rows = Buffer.alloc((width + 1) * height);
  for (let y = 0; y < height; y++) {
    const start = y * (width + 1) + 1;
    if (y % TILE_PIXELS !== 0) rows[start - 1] = FILTER_UP;
    else
      for (let x = 0; x < width; x += TILE_PIXELS)
        rows.fill(byte(), start + x, start + Math.min(x + TILE_PIXELS, width));
  }
  const header = Buffer.concat([uint32(width), uint32(height), Buffer.of(BIT_DEPTH, INDEXED_COLOUR, 0, 0, 0)]);
  return Buffer.concat([
    SIGNATURE,
    chunk('IHDR', header),
    chunk('PLTE', Buffer.from(Array.from({ length: 3 * 256 }, byte))),
    chunk('IDAT', deflateSync(rows, { level: 1 })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

function chunk(type: string, data: Buffer): Buffer {
  const typed = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), typed, uint32(crc32(typed))]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
