import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { OPTIONS, type OptionName } from '../../src/engine/plan/options.js';
import { findPreset } from '../../src/engine/plan/presets.js';
import { read } from '../../src/engine/util/schemas.js';
import { COMMANDS, EXAMPLES } from '../../src/ui/cli/catalog/all.js';
import { optionOffer } from '../../src/ui/cli/catalog/flags.js';
import { textsOf } from '../../src/ui/cli/command.js';
import { parse } from '../../src/ui/cli/parse.js';
import { settingsFromFlags } from '../../src/ui/cli/run-flags.js';

/** The arguments that a shell gives benchtop in an example. */
function argumentsIn(line: string) {
  const inner = /(?:\(|'(?=benchtop))(benchtop [^)']*)/.exec(line)?.[1] ?? line.split(/ (?:\||>|&&) /)[0];
  const printed = execFileSync('bash', ['-c', `benchtop() { printf '%s\\n' "$@"; }; ${inner}`], { encoding: 'utf8' });
  return printed.trimEnd().split('\n');
}

test.each([
  ...EXAMPLES.map(([, line]) => [line, undefined] as const),
  ...COMMANDS.flatMap(({ name, examples }) => examples.map(([, line]) => [line, name] as const)),
])('the example is valid: %s', async (line, name) => {
  const parsed = await parse(argumentsIn(line));
  if (typeof parsed === 'string') throw new Error(parsed);
  const { command, args } = parsed;
  if (name !== undefined) expect(command.name).toBe(name);
  expect(() => settingsFromFlags(args)).not.toThrow();
  for (const [index, word] of args.words.entries()) {
    const offer = typeof command.offer === 'function' ? command.offer(args.words.slice(0, index)) : command.offer;
    if (offer === 'presets') findPreset(word);
    else if (typeof offer !== 'string') expect(offer).toContain(word);
  }
  for (const pane of textsOf(args, 'pane')) expect(command.flags?.pane?.offer).toContain(pane);
});

test('every help fits 80 columns, and names every command and flag', async () => {
  const lines = [['--help'], ...COMMANDS.map(({ name }) => [name, '--help'])];
  const pages = (await Promise.all(lines.map(parse))).map(String);
  expect(pages.flatMap((page) => page.split('\n')).filter((line) => line.length > 80)).toEqual([]);
  for (const [index, { name, flags = {} }] of COMMANDS.entries()) {
    expect(pages[0]).toContain(`\n  ${name}   `);
    expect(pages[index + 1]).toMatch(new RegExp(`^Usage: benchtop ${name}\\b`));
    for (const [flag, { help }] of Object.entries(flags)) {
      expect(pages[index + 1]).toMatch(new RegExp(`\\n  (-\\w, )?--${flag}\\s`));
      expect(pages[index + 1]?.replace(/\s+/g, ' ')).toContain(help);
    }
  }
});

test('the text of all flags starts in one column, also where it wraps', async () => {
  const help = String(await parse(['help', 'run']));
  const rows = help.slice(0, help.indexOf('Examples:')).matchAll(/^( {2}-.*? {3,}| {3,})\S/gm);
  expect(new Set([...rows].map(([, indent]) => indent?.length)).size).toBe(1);
  expect(help).toMatch(/\nData:\n {2}--dataset FILE +JSONL/);
});

test('a flag takes every choice that is offered for it', () => {
  const choices = (Object.keys(OPTIONS) as OptionName[]).flatMap((name) => {
    const offer = optionOffer(name);
    return typeof offer === 'string' ? [] : offer.map((choice) => [name, choice] as const);
  });
  expect(choices).toContainEqual(['target', 'torchserve']);
  expect(choices.filter(([name, choice]) => read<unknown>(OPTIONS[name].schema, choice) === undefined)).toEqual([]);
});

test.each([
  ['run --request-rate 5', '--rate'],
  ['run --num-prompts=5', '--samples'],
  ['run --max_concurrency 5', '--concurrency'],
  ['demo --isl 5', '--input-tokens'],
  ['run --osl 5', '--output-tokens'],
  ['run --max-seconds 5', '--duration'],
  ['load --request-rate 5', '--rate'],
])("another tool's flag in %s points to %s", async (line, ours) => {
  await expect(parse(line.split(' '))).rejects.toThrow(`In benchtop, use ${ours}.`);
});

test.each([
  ['ls --request-rate 5', 'benchtop ls has no flag --request-rate.\n'],
  ['ls --version', 'benchtop ls has no flag --version.'],
  ['pause a w1', 'did not expect "w1". For a worker, write --worker w1.'],
  ['ls -- a', 'did not expect "a".'],
  ['help rnu', 'There is no command "rnu".'],
  ['--json', 'There is no command "--json".'],
])('%s is refused', async (line, message) => {
  await expect(parse(line.split(' '))).rejects.toThrow(message);
});

test.each([
  ['status help', ['help']],
  ['config set name help', ['set', 'name', 'help']],
  ['rm run 007', ['run', '007']],
])('the words of %s reach the command', async (line, words) => {
  expect(await parse(line.split(' '))).toMatchObject({ args: { words } });
});
