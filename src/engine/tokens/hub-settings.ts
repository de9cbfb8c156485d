// benchtop follows the environment variables and files of the huggingface_hub library.

import { homedir } from 'node:os';
import { join } from 'node:path';
import { readText } from '../util/system-files.js';

const OFFLINE_VARIABLES = ['HF_HUB_OFFLINE', 'TRANSFORMERS_OFFLINE'];

export function isHubVariable(name: string): boolean {
  return /^(HF_|HUGGING_?FACE_|TRANSFORMERS_OFFLINE$|XDG_CACHE_HOME$)/.test(name);
}

export function offlineVariable(env: NodeJS.ProcessEnv): string | undefined {
  return OFFLINE_VARIABLES.find((name) => isTrue(env[name]));
}

export function hubCache(env: NodeJS.ProcessEnv): string {
  return expandHome(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome(env), 'hub'));
}

export function hubToken(env: NodeJS.ProcessEnv): string | undefined {
  const exported = (env.HF_TOKEN || env.HUGGING_FACE_HUB_TOKEN)?.trim();
  if (exported) return exported;
  if (isTrue(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)) return undefined;
  // A shared HF_HOME may hold another user's unreadable token, and public models need none.
  return readText(expandHome(env.HF_TOKEN_PATH || join(hubHome(env), 'token'))) || undefined;
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

function hubHome(env: NodeJS.ProcessEnv): string {
  return env.HF_HOME || join(env.XDG_CACHE_HOME || '~/.cache', 'huggingface');
}

function isTrue(value = ''): boolean {
  return /^(1|true|yes|on)$/i.test(value);
}
