import { rename, rm, writeFile } from 'node:fs/promises';

const BLOCK_BYTES = 256 * 1024;
/** One UTF-16 unit takes at most this many bytes of UTF-8. */
const BYTES_PER_UNIT = 3;

/** Replaces a file in one step, so that a reader or a crash never finds half of it. */
export async function replaceFile(
  path: string,
  content: string | Iterable<string | Buffer> | AsyncIterable<string>,
): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    await writeFile(draft, content);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Gathers short texts into blocks for `replaceFile`. The blocks share one buffer, so each is overwritten by the next. */
export function* inBlocks(texts: Iterable<string>): Generator<string | Buffer> {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let filled = 0;
  for (const text of texts) {
    const mostBytes = BYTES_PER_UNIT * text.length;
    if (filled > 0 && filled + mostBytes > BLOCK_BYTES) {
      yield block.subarray(0, filled);
      filled = 0;
    }
    if (mostBytes > BLOCK_BYTES) yield text;
    else filled += block.write(text, filled);
  }
  yield block.subarray(0, filled);
}

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}
