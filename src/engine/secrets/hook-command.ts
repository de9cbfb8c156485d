import { commandSpans } from './command-words.js';
import type { TextRange } from './redactor.js';

const URL_PATH = /\bhttps?:\/\/[^\s/'"]+\/([^\s'"`|;)<>]+)/dgi;

/** Finds the secrets in a hook's shell command. The path of a webhook is its password, so every URL's path counts. */
export function hookSpans(command: string): TextRange[] {
  const paths = [...command.matchAll(URL_PATH)].map(({ indices }) => indices?.[1]).filter((span) => span !== undefined);
  return [...(commandSpans(['sh', '-c', command])[2] ?? []), ...paths];
}
