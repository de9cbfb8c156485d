import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { OPTIONS, type OptionName } from '../../src/engine/plan/options.js';
import { findPreset } from '../../src/engine/plan/presets.js';
import { COMMANDS, EXAMPLES } from '../../src/ui/cli/catalog/all.js';
import { optionOffer } from '../../src/ui/cli/catalog/flags.js';
import { textsOf } from '../../src/ui/cli/command.js';
import { helpFor, overview } from '../../src/ui/cli/output/help.js';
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

test('every help fits 80 columns, and names every command and flag', () => {
  const pages = [overview(80), ...COMMANDS.map((command) => helpFor(command, 80))];
  expect(pages.flatMap((page) => page.split('\n')).filter((line) => line.length > 80)).toEqual([]);
  for (const [index, { name, flags = {} }] of COMMANDS.entries()) {
    expect(pages[0]).toContain(`\n  ${name}   `);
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
  expect(choices.filter(([name, choice]) => OPTIONS[name].kind.read(choice) === undefined)).toEqual([]);
});
