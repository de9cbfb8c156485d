import { rename, rm, writeFile } from 'node:fs/promises';

/** Replaces a file in one step, so that a reader or a crash never finds half of it. */
export async function replaceFile(
  path: string,
  content: string | Iterable<string> | AsyncIterable<string>,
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

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}
