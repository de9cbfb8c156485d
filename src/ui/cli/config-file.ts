import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BadText, decodeWhole } from '../../engine/datasets/encoding.js';
import { codeOf, fileCause, messageOf, UsageError } from '../../engine/util/errors.js';
import { configHome } from '../../engine/util/home.js';
import { isRecord } from '../../engine/util/values.js';

const MAX_BYTES = 256 * 1024;

/** Keys and values as they were typed. */
export type Saved = Record<string, unknown>;

export function configPath(): string {
  return join(configHome(), 'config.json');
}

/** Every command reads the file, so reading does without `conf`, which is slow to load and creates its folder. */
export function readSaved(): Saved {
  const text = readText().trim();
  let saved: unknown;
  try {
    saved = text === '' ? {} : JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may hold a secret.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && ` at line ${text.slice(0, Number(position)).split('\n').length}`;
    throw damaged(`it is not valid JSON${line ?? ''}`);
  }
  if (!isRecord(saved)) throw damaged('it must hold an object, such as {"theme": "light"}');
  return saved;
}

/** Replaces the file in one step. `change` is given what it holds, so one that is damaged is never overwritten. */
export async function changeSaved(change: (saved: Saved) => Saved): Promise<void> {
  const { default: Conf } = await import('conf');
  const changed = change(readSaved());
  try {
    const options = { cwd: configHome(), configName: 'config', configFileMode: 0o600, deserialize: readSaved };
    new Conf<Saved>(options).store = changed;
  } catch (error) {
    throw new UsageError(`Cannot write ${configPath()}: ${fileCause(error)}.\nCheck the folder, or set BENCHTOP_HOME.`);
  }
}

function readText(): string {
  try {
    const stats = statSync(configPath());
    if (!stats.isFile()) throw new BadText('it is not a file');
    if (stats.size > MAX_BYTES) throw new BadText('it is over the limit of 256 KiB');
    return decodeWhole(readFileSync(configPath()));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return '';
    throw damaged(fileCause(error).replace(/\.?\n.*/s, ''));
  }
}

function damaged(cause: string): UsageError {
  return new UsageError(`Cannot read ${configPath()}: ${cause}.\nMend it, or remove it to start afresh.`);
}
