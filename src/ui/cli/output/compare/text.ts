import type {
  Comparison,
  Difference,
  Gate,
  SessionSide,
  StageComparison,
  StageSide,
} from '../../../../engine/compare/comparison.js';
import { levelName } from '../../../../engine/compare/stages.js';
import type { FigureChange } from '../../../../engine/protocol/figure-keys.js';
import { nounOf } from '../../../../engine/protocol/report.js';
import { formatExactShare, formatInteger, pluralize } from '../../../../engine/util/format.js';
import { oneLine } from '../../../../engine/util/text.js';

/* The terminal table and the Markdown share this text. */

/** The limit is high, because two commands may differ only at their ends. */
export const LONGEST_SETTING = 4000;
const WARNINGS_SHOWN = 5;
/** A warning ends with what to do about it, so only an unusually long one is cut. */
const LONGEST_WARNING = 1000;

/** Marks the user's text within a sentence. */
export type Quote = (text: string) => string;

export function sessionState({ outcome, simulated, max_load, file }: SessionSide): string {
  const found = max_load && `max load: ${max_load.value === null ? 'none' : `${max_load.knob} ${max_load.value}`}`;
  return [outcome.toUpperCase(), simulated && 'SIMULATED', file !== undefined && 'saved summary', found]
    .filter(Boolean)
    .join(', ');
}

export function noSettings(comparison: Comparison): string {
  const unknown = hasSummary(comparison) || comparison.warnings.some(({ code }) => code === 'settings_unreadable');
  return unknown ? '' : 'No setting differs.';
}

/** Of two commands, only the words that differ are shown. */
export function shownSetting(difference: Difference): Difference {
  return { ...difference, ...difference.words };
}

export function stageTitle({ a, b }: StageComparison): string {
  const loads = new Set([a, b].flatMap((side) => (side ? levelName(side) : [])));
  const part = (name: string, side: StageSide | null): string =>
    side === null
      ? `${name} did not run this load`
      : `${name} completed ${formatInteger(side.completed)} in stage ${side.stages.join('+')}`;
  return `${[...loads].join(' against ')}: ${part('A', a)}, ${part('B', b)}`;
}

export function conclusion(comparison: Comparison): string[] {
  const { a, stages, confidence } = comparison;
  const verdicts = stages.flatMap(({ figures }) => figures.map(({ verdict }) => verdict));
  if (verdicts.length === 0) return ['Nothing could be compared.'];
  if (hasSummary(comparison)) return ['These are plain changes. Without intervals, any of them may be noise.'];
  const count = (...wanted: FigureChange['verdict'][]): number =>
    verdicts.filter((each) => wanted.includes(each)).length;
  const short = count('too_few_samples', 'never_settled');
  // A p99 needs about a thousand samples, and its own row says so.
  const needs = stages
    .flatMap(({ figures }) => figures)
    .flatMap(({ figure: key, samples_needed }) => (key.endsWith('p99') ? [] : (samples_needed ?? [])));
  return [
    `${count('better')} better, ${count('worse')} worse, ${count('no_clear_change')} with no clear change` +
      (short > 0 ? `, ${short} with no interval.` : '.'),
    ...(needs.length > 0
      ? [
          `There is too little data to judge ${pluralize(needs.length, 'metric')} besides the p99s. Run both for about ${formatInteger(Math.max(...needs))} ${nounOf(a)}s.`,
        ]
      : []),
    `The intervals (${100 * confidence}% over all) cover the noise within these runs, not the drift between runs.`,
    ...(count('no_clear_change') > 0 ? ['Runs 4 times as long make them about half as wide.'] : []),
  ];
}

/** Returns the first few warnings of each report, with the side that each is from. */
export function passedOnWarnings({ a, b }: Comparison): [string, string][] {
  return Object.entries({ A: a, B: b }).flatMap(([name, side]) =>
    ownWarnings(side).map((text): [string, string] => [name, text]),
  );
}

/** Returns the first few warnings of a report, each on one line. */
export function ownWarnings({ warnings }: SessionSide): string[] {
  const more = warnings.length - WARNINGS_SHOWN;
  return [
    ...warnings.slice(0, WARNINGS_SHOWN).map(({ message }) => oneLine(message, LONGEST_WARNING)),
    ...(more > 0 ? [`… and ${more} more. Read them with benchtop report.`] : []),
  ];
}

/** Returns the gate's verdict, then its reasons. */
export function gateLines(comparison: Comparison): string[] {
  const { gate } = comparison;
  return gate === null ? [] : [`${gateTitle(gate)}: ${gateVerdict(comparison, 'B')}`, ...gate.reasons];
}

export function gateTitle({ fail_on, limits }: Gate): string {
  const general = fail_on === null ? [] : [formatExactShare(fail_on)];
  return `Gate at ${[...general, ...limits.map(({ text }) => text)].join(', ')}`;
}

/** `subject` is what the sentence calls the session that was judged. */
export function gateVerdict(comparison: Comparison, subject: string): string {
  const { gate } = comparison;
  if (gate === null) return '';
  const limit = gate.fail_on === null || gate.limits.length > 0 ? 'the limit' : formatExactShare(gate.fail_on);
  const plain = hasSummary(comparison);
  const words: Record<Gate['verdict'], string> = {
    failed: 'FAILED',
    worse: `passed. ${subject} is worse, but not clearly by more than ${limit}`,
    inconclusive: 'passed, but inconclusive',
    no_loss_shown: plain ? 'passed' : 'passed, no loss shown',
  };
  return words[gate.verdict] + (plain ? ' (judged on the plain change, without intervals)' : '');
}

function hasSummary({ a, b }: Comparison): boolean {
  return a.file !== undefined || b.file !== undefined;
}
