import { createReadStream, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { columnKey } from '../datasets/columns.js';
import { assumedEncoding, BadText, LEGACY_ENCODING, readText, withoutCtrlZ } from '../datasets/text.js';
import { fileCause, messageOf, UsageError } from '../util/errors.js';
import { configHome } from '../util/home.js';
import { packageFile } from '../util/package-files.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { OPTIONS, type Settings } from './options.js';
import { parseSettings } from './settings.js';

const ENDING = /\.ya?ml$/i;
const MAX_BYTES = 256 * 1024;
const MAX_DEPTH = 100;
const TOO_DEEP = `is nested over ${MAX_DEPTH} levels deep`;

interface PresetFile {
  name: string;
  path: string;
}

/** Lists the user's presets, and the built-in ones that they do not shadow, by name. */
export function listPresets(): PresetFile[] {
  const files = [packageFile('presets'), join(configHome(), 'presets')].flatMap((folder) =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((file) => ENDING.test(file))
      .map((file) => presetAt(join(folder, file))),
  );
  return [...new Map(files.map((file) => [file.name, file])).values()].sort((a, b) => a.name.localeCompare(b.name));
}

export function isBuiltIn({ path }: PresetFile): boolean {
  return dirname(path) === packageFile('presets');
}

export function findPreset(reference: string): PresetFile {
  if (ENDING.test(reference) || reference.includes('/')) return presetAt(reference);
  const known = listPresets();
  const found = known.find(({ name }) => name === reference);
  if (found) return found;
  const names = known.map(({ name }) => name);
  throw new UsageError(
    `There is no preset "${oneLine(reference)}".${existsSync(reference) ? ' That file goes after --model or --dataset.' : didYouMean(reference, names)}\nThere are: ${names.join(', ')}. A command of your own goes after --.`,
  );
}

/** The text of a preset. `warn` is told if its encoding had to be guessed. */
export async function presetText({ path }: PresetFile, warn?: (message: string) => void): Promise<string> {
  const file: { encoding?: string } = {};
  let text = '';
  try {
    for await (const piece of readText(readLimited(path), file)) text += piece;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      error instanceof BadText
        ? `Cannot read the preset ${path}: ${error.problem}.\nSave it as UTF-8 text.`
        : `Cannot read the preset ${path}: ${fileCause(error)}.\nCheck the path, or list the presets: benchtop presets`,
    );
  }
  if (file.encoding === LEGACY_ENCODING)
    warn?.(assumedEncoding(path, 'If its characters look wrong, save it as UTF-8.'));
  return withoutCtrlZ(text.replace(/^\uFEFF+/, ''));
}

export async function readPreset(file: PresetFile, warn?: (message: string) => void): Promise<Settings> {
  const text = await presetText(file, warn);
  // With the failsafe schema every value stays the text that was written, so `1.10` and `007` reach a command unchanged.
  const written = await parseYaml(text, 'failsafe', file.path);
  const raw = withFlagNames(written, file.path);
  if (typeof raw.command === 'string' && /\s/.test(raw.command)) {
    throw new UsageError(
      `In ${file.path}, "command" must be a list, since it passes through no shell:\n  command: [my-server, --port, "{port}"]`,
    );
  }
  if (Array.isArray(raw.command) && raw.command.some(isRecord)) {
    throw new UsageError(
      `In ${file.path}, "command" has a placeholder or a colon without quotes, which YAML reads as a mapping.\nQuote it: "{port}"`,
    );
  }
  // A request's body is JSON, where numbers and booleans are not text.
  if (isRecord(raw['extra-body']))
    raw['extra-body'] = withFlagNames(await parseYaml(text, 'core', file.path), file.path)['extra-body'];
  return parseSettings(raw, file.path);
}

/** A preset may be a pipe, so its size is checked while it is read. */
async function* readLimited(path: string): AsyncGenerator<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES }));
  if (bytes.length > MAX_BYTES)
    throw new UsageError(
      `The preset ${path} is over the limit of 256 KiB.\nIf it holds rows, name it after --dataset.`,
    );
  yield bytes;
}

async function parseYaml(text: string, schema: 'failsafe' | 'core', path: string): Promise<unknown> {
  const { parseAllDocuments, isCollection, isScalar, visit } = (await import('yaml')).default;
  const refuse = (problem: string, step = 'Correct it there.'): never => {
    throw new UsageError(`${path} ${problem}.\n${step}`);
  };
  const documents = parseAllDocuments(text, { schema, merge: true, logLevel: 'silent' });
  const [problem] = documents.flatMap(({ errors }) => errors);
  if (problem?.code === 'RESOURCE_EXHAUSTION') refuse(TOO_DEEP);
  if (problem) refuse(`is not valid YAML: ${oneLine(problem.message.split('\n')[0] ?? '').replace(/:$/, '')}`);
  const [document, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.value));
  if (second) refuse('holds several YAML documents', 'Remove the --- between them, or give each a file.');
  if (document === undefined) return {};
  visit(document, (_key, _node, parents) => void (parents.filter(isCollection).length > MAX_DEPTH && refuse(TOO_DEEP)));
  try {
    // This also finds an alias inside its own anchor.
    return JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    const cause = oneLine(messageOf(error).split('\n')[0] ?? '');
    return refuse(`has aliases that cannot be expanded (${cause})`, 'Write the values out, or quote a * that is text.');
  }
}

/** `Max_Tokens`, `maxTokens` and `--max-tokens` all mean `max-tokens`. Unknown keys stay, for the error to quote. */
function withFlagNames(written: unknown, path: string): Record<string, unknown> {
  if (!isRecord(written)) throw new UsageError(`${path} must hold keys and values, such as "concurrency: 8".`);
  const names = [...Object.keys(OPTIONS), 'command', 'description'];
  const entries = new Map<string, unknown>();
  for (const [key, value] of Object.entries(written)) {
    const name = names.find((each) => columnKey(each) === columnKey(key)) ?? key;
    if (entries.has(name)) throw new UsageError(`${path} sets "${name}" twice, in different spellings.\nRemove one.`);
    entries.set(name, value);
  }
  return Object.fromEntries(entries);
}

function presetAt(path: string): PresetFile {
  return { name: basename(path).replace(ENDING, ''), path };
}
