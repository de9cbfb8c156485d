import { existsSync, readFileSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileCause } from '../util/errors.js';
import { sessionsHome } from '../util/home.js';
import { readText } from '../util/system-files.js';
import { replaceFile } from '../util/write-file.js';
import { download, FILE_NAME, MAX_BYTES, TOO_LARGE } from './hub.js';
import { expandHome, hubCache, hubToken, offlineVariable } from './hub-settings.js';
import type { TokenizerName } from './tokenizer-process.js';

const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;

export interface Found {
  json: string;
  keep?(): Promise<void>;
}

/** Searches the disk, Hugging Face's cache, earlier downloads and then the hub. An error's message is a clause. */
export async function findTokenizer({ name, named, cwd }: TokenizerName, env: NodeJS.ProcessEnv): Promise<Found> {
  const path = resolve(cwd, expandHome(name));
  if (existsSync(path)) {
    if (statSync(path).isDirectory()) return read(join(path, FILE_NAME));
    if (named) return read(path);
    throw new Error(`the model is a file, and not a folder with a ${FILE_NAME}`);
  }
  if (!HUB_NAME.test(name) || /\.(json|gguf)$/i.test(name))
    throw new Error('it is neither a path that exists nor a Hugging Face name');
  const kept = join(dirname(sessionsHome()), 'tokenizers', `${encodeURIComponent(name)}.json`);
  const local = [inHubCache(name, env), kept].find((each) => each !== null && existsSync(each));
  if (local) return read(local);
  // A bare name is a server's alias, and the hub's model of that name would be a different one.
  if (!named && !name.includes('/')) throw new Error('it is not a Hugging Face name of the form owner/model');
  const offline = offlineVariable(env);
  if (offline !== undefined) throw new Error(`it is not in the Hugging Face cache, and ${offline} is set`);
  const json = await download(name, { endpoint: env.HF_ENDPOINT, token: named ? hubToken(env) : undefined });
  const keep = (): Promise<void> =>
    mkdir(dirname(kept), { recursive: true, mode: 0o700 })
      .then(() => replaceFile(kept, json))
      .catch(() => undefined);
  return { json, keep };
}

function inHubCache(name: string, env: NodeJS.ProcessEnv): string | null {
  const folder = join(hubCache(env), `models--${name.replace('/', '--')}`);
  const revision = readText(join(folder, 'refs/main'));
  return revision === null ? null : join(folder, 'snapshots', revision, FILE_NAME);
}

function read(path: string): Found {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a plain file');
    if (stats.size > MAX_BYTES) throw new Error(TOO_LARGE);
    return { json: readFileSync(path, 'utf8') };
  } catch (error) {
    throw new Error(`${path} cannot be read: ${fileCause(error)}`);
  }
}
