import { join } from 'node:path';
import { expect, test } from 'vitest';
import { syntheticDataset, tracedDataset } from '../../../src/engine/datasets/synthetic.js';
import { planDryRun } from '../../../src/engine/plan/dry-run.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { prepare } from '../../../src/engine/plan/plan.js';
import { findPreset, readPreset } from '../../../src/engine/plan/presets.js';
import { mergeSettings, parseSettings } from '../../../src/engine/plan/settings.js';
import type { Dataset } from '../../../src/engine/protocol/dataset.js';
import { Box } from '../../support/box.js';

const wordsOf = (dataset: Dataset, sample: number) => String(dataset.rowFor(sample).row.input).split(' ');
const ids = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);

/** It only plans, so the address is never called. */
function planned(...layers: Settings[]) {
  const settings = mergeSettings([{ url: ['http://server.invalid'], seed: 1 }, ...layers]);
  return prepare({ settings, label: null, simulated: false }, async () => ({ kind: 'unavailable', reason: 'none' }));
}

test('a length is a number or a range', () => {
  const read = (written: unknown) => parseSettings({ 'input-tokens': written }, null)['input-tokens'];
  expect([7, '1e3', '100..200', '100-200', '5..5'].map(read)).toEqual([7, 1000, [100, 200], [100, 200], 5]);
  for (const bad of ['0', '-5', '1.5', '200..100', '0..5', '1..', '1..2..3', '1..99999999', ''])
    expect(() => read(bad)).toThrow('--input-tokens takes');
});

test.each([1, 8, 9, 520, 521, 100_000])('a prompt has exactly %i words', (length) => {
  const words = wordsOf(syntheticDataset(1, length, 3), 0);
  expect([words.length, words.includes('')]).toEqual([length, false]);
});

test('prompts part in their first words, also in warm-up, and no other seed has them', () => {
  const starts = (seed: number, length: number) => {
    const dataset = syntheticDataset(10, 20, seed);
    return ids(-100, 3000).map((sample) => wordsOf(dataset, sample).slice(0, length).join(' '));
  };
  expect(new Set(starts(1, 1).slice(50, 150)).size).toBe(100);
  expect(new Set(starts(1, 2)).size).toBe(3000);
  expect(new Set([...starts(1, 4), ...starts(2, 4)]).size).toBe(6000);
  expect(starts(1, 20)).toEqual(starts(1, 20));
});

test('ranges are covered to both ends, the prefix comes on top, and the seed repeats it all', async () => {
  const flags: Settings = { 'input-tokens': [10, 12], 'output-tokens': [5, 6], 'prefix-tokens': 30 };
  const [{ dataset, plan }, again] = await Promise.all([planned(flags), planned(flags)]);
  const rows = ids(0, 100).map((sample) => dataset.rowFor(sample).row);
  const prompts = ids(0, 100).map((sample) => wordsOf(dataset, sample));
  expect(plan.target).toMatchObject({ max_tokens: null, ignore_eos: true });
  expect(new Set(prompts.map((words) => words.length))).toEqual(new Set([40, 41, 42]));
  expect(new Set(rows.map(({ output }) => output?.exact && output.tokens))).toEqual(new Set([5, 6]));
  expect([30, 31].map((length) => new Set(prompts.map((words) => `${words.slice(0, length)}`)).size)).toEqual([1, 100]);
  expect(ids(0, 100).map((sample) => again.dataset.rowFor(sample).row)).toEqual(rows);
});

test("a trace's equal blocks have equal text within a pass, and its lengths are kept", () => {
  const traces = [
    { inputTokens: 1100, blockIds: [0, 1, 2] },
    { inputTokens: 600, blockIds: [0, 1, 7] },
    { inputTokens: 1500, blockIds: [0, 3] },
  ];
  const rowFor = (sample: number) => ({ number: 0, row: { input: null, trace: traces.at(sample % 3) } });
  const dataset = tracedDataset({ size: 3, rowFor, dueMs: (sample) => sample * 5, close() {} }, 1);
  const [first = [], second = [], third = [], repeated = [], warmup = []] = [0, 1, 2, 3, -3].map((sample) =>
    wordsOf(dataset, sample),
  );
  expect([first.length, second.length, third.length, dataset.dueMs?.(2)]).toEqual([1100, 600, 1500, 10]);
  expect(second).toEqual(first.slice(0, 600));
  expect(third.slice(0, 512)).toEqual(first.slice(0, 512));
  expect(third[512]).not.toBe(first[512]);
  expect(new Set([first, repeated, warmup].map((words) => `${words.slice(0, 4)}`)).size).toBe(3);
});

test('without a tokenizer, lengths that were asked for come with a warning', async () => {
  const warnings = async (flags: Settings) => (await planned(flags)).ready(null);
  expect(await warnings({})).toEqual([]);
  expect(await warnings({ 'input-tokens': 9, tokenizer: 'none' })).toEqual([
    { code: 'lengths_approximate', message: expect.stringContaining('turned off') },
  ]);
});

test.each(['smoke', 'chat', 'long-context', 'summarize'])(
  "the workload %s yields to the user's flags",
  async (name) => {
    const box = new Box();
    const preset = await readPreset(findPreset(name));
    expect((await planned(preset)).plan.length.samples).toBe(preset.samples);
    const file = join(box.dir, box.write('rows.jsonl', '{"prompt": "mine"}\n'));
    const { plan, dataset } = await planned(preset, { dataset: file, duration: 5000, 'max-tokens': 7, rate: 2 });
    expect(dataset.rowFor(0).row).toEqual({ input: 'mine' });
    expect(plan).toMatchObject({
      target: { max_tokens: 7, ignore_eos: false },
      length: { samples: null, max_duration_ms: 5000 },
      load: { concurrency: null },
    });
    dataset.close();
  },
);

test('a dry run has a plan, with the lengths of replies, although the program is missing', async () => {
  const settings: Settings = { command: ['no-such-server', '{port}'], 'output-tokens': [100, 400], tokenizer: 'none' };
  const { plan, refusal } = await planDryRun({ settings, label: null, simulated: false });
  expect(plan.data.detected).toMatch(/^synthetic prompts of 128 \w+, replies of 100 to 400 tokens$/);
  expect(refusal).toMatchObject({ exitCode: 2, message: expect.stringContaining('not found on PATH') });
});

test('two limits that disagree are refused', async () => {
  await expect(planned({ 'extra-body': { max_tokens: 5, max_completion_tokens: 6 } })).rejects.toThrow('disagree');
});
