import { withFile } from './index-reader.js';
import { pageOf, rowsOf } from './page.js';
import { plainOf } from './text.js';

const TAIL_BYTES = 32 * 1024;

/** Returns a log's last lines as plain text, or `null` if the log cannot be read. */
export async function readTail(path: string): Promise<string[] | null> {
  try {
    return await withFile(path, async (file) => {
      const offset = Math.max(0, (await file.stat()).size - TAIL_BYTES);
      const { buffer, bytesRead: length } = await file.read(Buffer.alloc(TAIL_BYTES), 0, TAIL_BYTES, offset);
      const run = { timeMs: 0, position: offset, offset, length, sample: 0, attempt: 0, stream: 'stdout' } as const;
      const rows = rowsOf(pageOf([{ ...run, bytes: buffer.toString('latin1', 0, length) }], 0));
      // The read may have started in the middle of a line.
      return rows.slice(offset > 0 ? 1 : 0).map(({ raw }) => plainOf(raw).trimEnd());
    });
  } catch {
    return null;
  }
}
