import type { Figures } from '../protocol/report.js';
import { formatNumber } from '../util/format.js';
import type { ComparedRun } from './run.js';
import { differences } from './settings.js';
import { loadName, type Pair } from './stages.js';

/** The settings that decide what is asked of the system, as opposed to the system under test. */
const WORKLOAD_SETTINGS = [
  'dataset rows',
  'dataset hash',
  '--column',
  '--input-tokens',
  '--prefix-tokens',
  '--output-tokens',
  '--max-tokens',
  '--ignore-eos',
  '--extra-body',
  '--no-stream',
  '--api',
  '--target',
];
/** Mean lengths within this factor count as the same, since random lengths differ from run to run. */
const LENGTH_FACTOR = 1.2;

/** A sentence on how the work of the two runs differs, or `null`. It holds none of the user's text. */
export function workloadDifference(a: ComparedRun, b: ComparedRun, pairs: Pair[]): string | null {
  const settings = a.setup && b.setup ? differences(a.setup, b.setup).map(({ setting }) => setting) : [];
  const shared = pairs.flatMap(([from, to]) => (from && to ? [{ from, to }] : []));
  const found = [
    ...settings.filter((setting) => WORKLOAD_SETTINGS.includes(setting)),
    ...shared
      .filter(({ from, to }) => loadName(from.load) !== loadName(to.load))
      .map(({ from, to }) => `the load (${loadName(from.load)} against ${loadName(to.load)})`),
    ...(['input', 'output'] as const).flatMap((side) =>
      shared.flatMap(({ from, to }) => lengthDifference(side, from.figures, to.figures) ?? []).slice(0, 1),
    ),
  ];
  if (found.length === 0) return null;
  const list = new Intl.ListFormat('en-GB').format(found);
  return `The workloads differ in ${list}, which can cause a change or hide one. Run both with the same workload.`;
}

function lengthDifference(side: 'input' | 'output', a: Figures, b: Figures): string | null {
  const [first, second] = [a, b].map(({ tokens, samples }) => tokens[side] && tokens[side] / samples.completed);
  if (!first || !second || a.tokens.source !== b.tokens.source) return null;
  if (Math.max(first / second, second / first) <= LENGTH_FACTOR) return null;
  return `the mean ${side} length (${formatNumber(first)} against ${formatNumber(second)} tokens)`;
}
