import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type Conf from 'conf';
import { fileCause, messageOf, UsageError } from '../../engine/util/errors.js';
import { configHome } from '../../engine/util/home.js';
import { isRecord } from '../../engine/util/values.js';

const MAX_BYTES = 256 * 1024;

/** Keys and values as they were typed. */
export type Saved = Record<string, unknown>;

export function configPath(): string {
  return join(configHome(), 'config.json');
}

export async function readSaved(): Promise<Saved> {
  // Every command reads the settings. conf is slow to load and creates its folder, so it is used only if a file exists.
  return existsSync(configPath()) ? { ...(await openStore()).store } : {};
}

/** Replaces the file in one step. A damaged file fails to open, so it is never overwritten. */
export async function changeSaved(change: (saved: Saved) => Saved): Promise<void> {
  const changed = change(await readSaved());
  try {
    (await openStore()).store = changed;
  } catch (error) {
    throw new UsageError(`Cannot write ${configPath()}: ${fileCause(error)}.\nCheck the folder, or set BENCHTOP_HOME.`);
  }
}

async function openStore(): Promise<Conf<Saved>> {
  const { default: Store } = await import('conf');
  const stats = statSync(configPath(), { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw damaged('it is not a file');
  if (stats && stats.size > MAX_BYTES) throw damaged('it is over the limit of 256 KiB');
  try {
    return new Store<Saved>({ cwd: configHome(), configName: 'config', configFileMode: 0o600, deserialize });
  } catch (error) {
    throw stats && !(error instanceof UsageError) ? damaged(fileCause(error)) : error;
  }
}

function deserialize(written: string): Saved {
  if (written.includes('\uFFFD')) throw damaged('it is not UTF-8');
  const text = written.trim();
  let saved: unknown;
  try {
    saved = JSON.parse(text || '{}');
  } catch (error) {
    // V8's message quotes the file, which may hold a secret, so only its position is shown.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && ` at line ${text.slice(0, Number(position)).split('\n').length}`;
    throw damaged(`it is not valid JSON${line ?? ''}`);
  }
  if (!isRecord(saved)) throw damaged('it must hold an object, such as {"theme": "light"}');
  return saved;
}

function damaged(cause: string): UsageError {
  return new UsageError(`Cannot read ${configPath()}: ${cause}.\nFix the file, or remove it to start afresh.`);
}
