import { expect, onTestFinished, test } from 'vitest';
import { parseGrid } from '../../../src/engine/plan/grid-flag.js';
import { jobRows } from '../../../src/engine/plan/job-rows.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { prepare } from '../../../src/engine/plan/plan.js';
import { withDefaults } from '../../../src/engine/plan/saved-defaults.js';
import { saved } from '../datasets/open.js';

async function listed(settings: Settings) {
  const launch = { settings, label: null, simulated: false };
  const { plan, dataset, warnings } = await prepare(launch, async () => ({ kind: 'unavailable', reason: 'a test' }));
  onTestFinished(() => dataset.close());
  const rows = Array.from({ length: plan.length.samples ?? 0 }, (_, sample) => dataset.rowFor(sample).row);
  return { plan, warnings, inputs: rows.map(({ input }) => input), words: rows.map(({ words }) => words) };
}

test.each([
  ['x=1e-3, 007,a=b', ['1e-3', '007', 'a=b']],
  ['x=-1..1,42', ['-1', '0', '1', '42']],
  ['x=08..10', ['08', '09', '10']],
  ['x=9007199254740993..9007199254740994', ['9007199254740993', '9007199254740994']],
  ['x=../1,..', ['../1', '..']],
])('--grid %s', (entry, values) => {
  expect(parseGrid([entry])).toEqual([{ name: 'x', values }]);
});

test('a grid gives every combination, with the last name fastest, and can be shuffled and repeated', async () => {
  const settings = { grid: ['lr=1e-3,007', 'seed=0..2'], command: ['echo', '{lr}', '{SEED}'] };
  const all = ['1e-3', '007'].flatMap((lr) => ['0', '1', '2'].map((seed) => ({ lr, seed })));
  const plain = await listed(settings);
  expect([plain.inputs, plain.warnings, plain.plan.data.file]).toEqual([all, [], null]);
  const { inputs } = await listed({ ...settings, shuffle: true, seed: 1, repeat: 2 });
  expect(inputs).toHaveLength(12);
  expect(inputs.slice(0, 6)).not.toEqual(all);
  expect(inputs.slice(0, 6)).toEqual(expect.arrayContaining(all));
});

test('a grid is crossed with rows, and with lines', async () => {
  const grid = ['s=0..1'];
  const rows = await listed({ grid, dataset: saved('a.csv', 'ckpt\na\nb'), command: ['echo', '{ckpt}', '{s}'] });
  expect(rows.inputs).toEqual(['a', 'b'].flatMap((ckpt) => ['0', '1'].map((s) => ({ ckpt, s }))));
  const lines = await listed({ grid, dataset: saved('list', 's,b\nc,d'), command: ['echo', '{}', '{s}'] });
  expect([lines.inputs.length, lines.inputs[1], lines.words[1], lines.warnings]).toEqual([
    4,
    { line: 's,b', s: '1' },
    { '': 's,b', s: '1' },
    [],
  ]);
});

test('a column that only a GPU option names reaches the row', () => {
  const value = { x: '1', GPUs: '2', mem: '10G' };
  const rows = jobRows({ command: ['{x}'], 'gpus-per-job': { column: 'gpus' }, 'gpu-memory': { column: 'mem' } });
  expect(rows.make({ line: 1, value, words: () => value }, () => {})?.words).toEqual({ x: '1', gpus: '2', mem: '10G' });
  expect(rows.columnUse.ignored).toEqual([]);
});

test('each line of a file of commands is a script, whose secrets only the shell gets', async () => {
  const text = '\uFEFF# jobs\r\n\r\necho {x} "é"\r\n  # no\r\nHF_TOKEN=abcdefgh ./train\r\n';
  const { plan, inputs, words } = await listed({ commands: saved('night.txt', Buffer.from(text, 'utf16le')) });
  expect(inputs).toEqual([{ command: 'echo {x} "é"' }, { command: 'HF_TOKEN=[redacted] ./train' }]);
  expect([plan.name, words[1]]).toEqual(['night', { command: 'HF_TOKEN=abcdefgh ./train' }]);
});

test('a saved dataset or server is not added to a grid or to commands', () => {
  const defaults = { dataset: 'prompts.jsonl', url: ['localhost:1'], 'max-tokens': 5 };
  expect(withDefaults(defaults, { grid: ['x=1'], command: ['echo', '{x}'] }).used).toEqual([]);
  expect(withDefaults(defaults, { commands: 'a.txt' }).used).toEqual([]);
});

const command = ['echo', '{x}'];

test.each<[Settings, string]>([
  [{ grid: ['x'], command }, 'has no name and values'],
  [{ grid: ['1x=2'], command }, 'cannot be a placeholder'],
  [{ grid: ['x='], command }, 'has an empty value'],
  [{ grid: ['x=4..0'], command }, 'reversed range.\nWrite 0..4.'],
  [{ grid: ['x=0..'], command }, 'not two whole numbers'],
  [{ grid: ['x=0.1..0.5'], command }, 'not two whole numbers'],
  [{ grid: ['x=1', 'X=2'], command }, 'names X twice'],
  [{ grid: ['x=1', 'y=2'], command }, 'does not use {y}'],
  [{ grid: ['x=1'], command: [...command, '{y}'] }, 'no value for the placeholder {y}'],
  [{ grid: ['model=a'], command: ['echo', '{model}'] }, 'cannot set {model}'],
  [{ grid: ['x=0..99999999999999999999'], command }, 'more than 1,000,000'],
  [{ grid: ['x=0..1000', 'y=1..1000'], command }, 'more than 1,000,000'],
  [{ grid: ['x=1..1000'], repeat: 1001, command }, 'with --repeat gives more than 1,000,000 jobs'],
  [{ grid: ['x=1..501'], repeat: 1000, dataset: 'y\n1\n2', command }, 'with --dataset and --repeat gives more'],
  [{ grid: ['x=1'], dataset: 'X,y\n1,2', command }, 'line 2: "x" is both a column and a name in --grid'],
  [{ grid: ['x=1'], command: ['sh', '-c', 'echo {x}'] }, `sh -c 'echo "$1"' _ {x}`],
  [{ commands: '# none\n' }, 'has no commands'],
  [{ commands: 'a\nb \\\n --c' }, 'line 2: it ends in a backslash'],
  [{ commands: 'a &' }, 'line 1: it ends in &'],
  [{ commands: 'a "\xa0" \'\xa0\' # \xa0\na --lr\xa01' }, 'line 2: it holds a no-break space'],
  [{ commands: 'a', command }, 'takes no command after --'],
  [{ commands: 'a', grid: ['x=1'] }, 'do not go together'],
  [{ dataset: 'a', command: ['sh', '-c', '{}'] }, 'benchtop run --commands FILE'],
  [{ dataset: 'x\na', command: ['sh', '-c', '{x}'] }, `sh -c 'eval "$1"' _ {x}`],
  [{ command: ['ls | wc -l'] }, "call one: sh -c 'ls | wc -l'"],
  [{ dataset: 'x\na', command: ['cat {x} > {sample}'] }, `call one: sh -c 'cat "$1" > {sample}' _ {x}`],
  [{ command: ['ls -l'] }, 'remove the quotes'],
])('%j is refused', async (given, message) => {
  const dataset = given.dataset && saved('rows.csv', given.dataset);
  const commands = given.commands && saved('commands.txt', given.commands);
  await expect(listed({ ...given, dataset, commands })).rejects.toThrow(message);
});
