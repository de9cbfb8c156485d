import { commandSpans } from '../secrets/command-words.js';
import { withSpansRedacted } from '../secrets/redactor.js';
import { UsageError } from '../util/errors.js';
import { peek, readBytes, unreadableFormat } from './bytes.js';
import type { FileInfo, FileRecord } from './file-record.js';
import { isBlank, lineError, readLines, readText } from './text.js';

/** A whole script may end its lines in these ways, but a line that runs by itself may not. */
const BAD_ENDINGS: [ending: RegExp, problem: string][] = [
  [/(?<!\\)(\\\\)*\\\s*$/, 'it ends in a backslash, but each line is a job of its own.\nPut the command on one line.'],
  [/(?<![\\&])&\s*$/, 'it ends in &, so its job would end at once.\nRemove the &, and set --workers or --gpus.'],
];

/** Matches what is escaped, quoted or a comment. */
const LITERAL_TEXT = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|\s#.*/g;
const NO_BREAK_SPACE =
  'it holds a no-break space (U+00A0), at which a shell does not split words.\nType a plain space there, or put it in quotes.';

/** Reads a file with a shell command on each line. Blank lines and comments are skipped. */
export async function* readCommandLines(path: string, name: string, found: FileInfo): AsyncGenerator<FileRecord> {
  const bytes = readBytes(path, name, () => Object.assign(found, { gzipped: true }), 'commands');
  found.format = 'shell commands';
  let isEmpty = true;
  try {
    const { head, all } = await peek(bytes, 5);
    const unreadable = unreadableFormat(head[0]?.toString('latin1', 0, 64) ?? '');
    if (unreadable !== undefined) throw lineError(name, 1, unreadable);
    for await (const batch of readLines(readText(all, found), name)) {
      for (const line of batch) {
        const { number, text } = line;
        if (isBlank(line) || text.trimStart().startsWith('#')) continue;
        const problem = problemOf(text);
        if (problem !== undefined) throw lineError(name, number, problem);
        isEmpty = false;
        yield { line: number, value: { command: withoutSecrets(text) }, words: () => ({ command: text }) };
      }
    }
  } finally {
    await bytes.return(undefined);
  }
  if (isEmpty) throw new UsageError(`${name} has no commands.\nPut one on each line.`);
}

function problemOf(script: string): string | undefined {
  // Commands that are copied from a web page or a chat often have these.
  if (script.includes('\xa0') && script.replace(LITERAL_TEXT, '').includes('\xa0')) return NO_BREAK_SPACE;
  return BAD_ENDINGS.find(([ending]) => ending.test(script))?.[1];
}

/** A job's input is stored and shown. Only the shell gets the line as it was written. */
function withoutSecrets(script: string): string {
  return withSpansRedacted(script, commandSpans(['-c', script])[1] ?? []);
}
