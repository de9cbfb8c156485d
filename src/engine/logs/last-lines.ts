import { withFile } from './index-reader.js';

const BLOCK_BYTES = 64 * 1024;
const NEWLINE = 10;

/** Finds the offset at which a file's last lines start. It reads backwards, and no further than it must. */
export function offsetOfLastLines(path: string, count: number): Promise<number> {
  return withFile(path, async (file) => {
    const { size } = await file.stat();
    if (count === 0) return size;
    const block = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, size));
    let missing = count;
    // A newline in the last byte starts no line.
    for (let end = size - 1; end > 0; end -= BLOCK_BYTES) {
      const start = Math.max(0, end - BLOCK_BYTES);
      const { bytesRead } = await file.read(block, 0, end - start, start);
      for (let at = bytesRead; at > 0; ) {
        at = block.lastIndexOf(NEWLINE, at - 1);
        if (at >= 0 && --missing === 0) return start + at + 1;
      }
    }
    return 0;
  });
}
