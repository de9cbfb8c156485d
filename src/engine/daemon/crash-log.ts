import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { FILES } from '../protocol/session-folder.js';

/** Keeps the stack trace of one of benchtop's own processes. Returns the log's path, or `null` if it cannot be written. */
export function logCrash(folder: string, trace: string): string | null {
  const path = join(folder, FILES.logs, 'engine.log');
  try {
    appendFileSync(path, `${trace}\n`);
    return path;
  } catch {
    return null;
  }
}
