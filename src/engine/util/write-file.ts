import { type FileHandle, open, rename, rm, writeFile } from 'node:fs/promises';
import { mostUtf8Bytes } from './utf8.js';

const BLOCK_BYTES = 256 * 1024;

/** Replaces a file in one step, so that a reader or a crash never finds half of it. */
export async function replaceFile(path: string, content: string | Iterable<string>): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    if (typeof content === 'string') await writeFile(draft, content);
    else {
      const file = await open(draft, 'w');
      await writeInBlocks(file, content).finally(() => file.close());
    }
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Gathers short texts in one buffer, which is filled again only after it has been written. */
async function writeInBlocks(file: FileHandle, texts: Iterable<string>): Promise<void> {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let filled = 0;
  for (const text of texts) {
    const mostBytes = mostUtf8Bytes(text);
    if (filled + mostBytes > BLOCK_BYTES) {
      await file.writeFile(block.subarray(0, filled));
      filled = 0;
    }
    if (mostBytes > BLOCK_BYTES) await file.writeFile(text);
    else filled += block.write(text, filled);
  }
  await file.writeFile(block.subarray(0, filled));
}
