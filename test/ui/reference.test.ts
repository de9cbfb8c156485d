// Generates docs/reference. `npm run docs` writes the pages, and `npm test` fails while one is stale.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPreset, presetText, readPreset } from '../../src/engine/plan/presets.js';
import { packageFile } from '../../src/engine/util/package-files.js';
import { GROUPS, SESSION_NOTE } from '../../src/ui/cli/catalog/all.js';
import { optionFlags } from '../../src/ui/cli/catalog/flags.js';
import type { Command, Flag } from '../../src/ui/cli/command.js';
import { flagGroups, flagLabel, sentence, usageOf } from '../../src/ui/cli/output/help.js';
import { BINDINGS } from '../../src/ui/keys/bindings.js';
import { TOP_BINDINGS } from '../../src/ui/keys/top/bindings.js';
import { type KeyHelp, labelOf } from '../../src/ui/state/binding.js';

const code = (text: string) => `\`${text}\``;
const fenced = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\``;
const prose = (text: string) => text.replace(/[<*]/g, '\\$&').replace(/(?<![\w-])--[a-z][a-z-]*/g, code);

function table(head: string[], rows: string[][]) {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

function flagTable(flags: [string, Flag][]) {
  return table(
    ['flag', 'meaning'],
    flags.map(([name, flag]) => [code(flagLabel(name, flag)), prose(flag.help)]),
  );
}

function commandSection(command: Command) {
  const flags = Object.entries(command.flags ?? {});
  const options = optionFlags();
  const shared = Object.keys(options).filter((name) => command.flags?.[name]?.help === options[name]?.help);
  const others = Object.keys(options).filter((name) => !shared.includes(name));
  const own = flags.filter(([name]) => !shared.includes(name));
  const listed = (names: string[]) => names.map((name) => code(`--${name}`)).join(', ');
  const which =
    others.length === 0
      ? 'It takes all the [session flags](flags.md).'
      : others.length < shared.length
        ? `It takes the [session flags](flags.md) except ${listed(others)}.`
        : `It takes these [session flags](flags.md): ${listed(shared)}.`;
  return [
    `### ${command.name}`,
    code(usageOf(command)),
    prose(sentence(command.summary)),
    ...(shared.length > 0 ? [which] : []),
    ...(own.length > 0 ? [flagTable(own)] : []),
    fenced('sh', command.examples.map(([purpose, line]) => `# ${purpose}\n${line}`).join('\n')),
  ];
}

function keySections(bindings: readonly KeyHelp[]) {
  return [...new Set(bindings.map(({ group }) => group))].flatMap((group) => [
    `### ${group}`,
    table(
      ['keys', 'do'],
      bindings.filter((each) => each.group === group).map((each) => [code(labelOf(each)), prose(each.help)]),
    ),
  ]);
}

async function expectPage(title: string, source: string, blocks: string[]) {
  const path = packageFile('docs/reference', `${title.toLowerCase()}.md`);
  const mark = `Generated from ${code(source)} by \`npm run docs\`. Do not edit it here.`;
  await expect(`${[`# ${title}`, mark, ...blocks].join('\n\n')}\n`, 'Run: npm run docs').toMatchFileSnapshot(path);
}

test('commands', () =>
  expectPage('Commands', 'src/ui/cli/catalog', [
    `${SESSION_NOTE} Every command takes \`--help\`.`,
    table(
      ['group', 'commands'],
      GROUPS.map(({ title, commands }) => [title, commands.map(({ name }) => `[${code(name)}](#${name})`).join(', ')]),
    ),
    ...GROUPS.flatMap(({ title, commands }) => [`## ${title}`, ...commands.flatMap(commandSection)]),
  ]));

test('flags', () =>
  expectPage('Flags', 'src/engine/plan/options.ts', [
    'These are the flags of `run`. Without their dashes, they are also the keys of [presets](../configuration.md#presets) and of `config`.\n' +
      'A `TIME` is such as `500ms`, `30s`, `5m` or `2h`, and a `SHARE` such as `5%` or `0.05`.',
    ...[...flagGroups(optionFlags())].flatMap(([group, flags]) => [`## ${group}`, flagTable(flags)]),
  ]));

test('presets', async () => {
  const folder = packageFile('presets');
  const files = readdirSync(folder).map((file) => findPreset(join(folder, file)));
  const rows = files.map(async (file) => [
    `[${code(file.name)}](#${file.name})`,
    prose((await readPreset(file)).description ?? ''),
  ]);
  const sections = files.map(
    async (file) => `## ${file.name}\n\n${fenced('yaml', (await presetText(file)).trimEnd())}`,
  );
  await expectPage('Presets', 'presets/', [
    'These come with benchtop. [Configuration](../configuration.md#presets) says how to use them, and how to write your own.',
    table(['preset', 'is'], await Promise.all(rows)),
    ...(await Promise.all(sections)),
  ]);
});

test('keys', () =>
  expectPage('Keys', 'src/ui/keys', [
    'These are the keys of the [dashboard](../dashboard.md) and of [`top`](../top.md). On both screens, `?` shows them too.',
    '## Dashboard',
    ...keySections(BINDINGS),
    '## Top',
    ...keySections(TOP_BINDINGS),
  ]));
