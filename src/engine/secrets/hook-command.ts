import { commandSpans } from './command-words.js';
import type { TextRange } from './redactor.js';

const URL_PATH = /\bhttps?:\/\/[^\s/'"]+\/([^\s'"`|;)<>]+)/dgi;

/** Finds the secrets in a hook's shell command. The path of a webhook is its password, so every URL's path counts. */
export function hookSpans(command: string): TextRange[] {
  return [...(commandSpans(['sh', '-c', command])[2] ?? []), ...urlPathSpans(command)];
}

/** Finds the path of a URL in a `NAME=VALUE` whose name or address says that it is a webhook. */
export function webhookSpans(variable: string): TextRange[] {
  return /hook/i.test(variable) ? urlPathSpans(variable) : [];
}

function urlPathSpans(text: string): TextRange[] {
  return [...text.matchAll(URL_PATH)].map(({ indices }) => indices?.[1]).filter((span) => span !== undefined);
}
