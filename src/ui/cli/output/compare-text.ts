import type { Comparison, Gate, SessionSide, StageComparison, StageSide } from '../../../engine/compare/comparison.js';
import { loadName } from '../../../engine/compare/stages.js';
import { type FigureChange, figureName, higherIsBetter } from '../../../engine/protocol/figure-keys.js';
import { nounOf } from '../../../engine/protocol/report.js';
import {
  formatExactShare,
  formatFixed,
  formatInteger,
  formatLatency,
  formatNumber,
  pluralize,
  UNKNOWN,
} from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';

/* The terminal table and the Markdown share this text. */

export const COLUMNS = ['A', 'B', 'change', 'interval', 'verdict'];
/** The limit is high, because two commands may differ only at their ends. */
export const LONGEST_SETTING = 4000;
const WARNINGS_SHOWN = 5;
/** From this ratio of B to A, a change is printed as a multiple, such as ×12.0, instead of in percent. */
const MULTIPLE_FROM = 10;
/** An interval's upper end that is this many times the measured ratio says nothing, and is left out. */
const OPEN_FROM = 4;

export function sessionState({ outcome, simulated, max_load }: SessionSide): string {
  const found = max_load && `max load: ${max_load.value === null ? 'none' : `${max_load.knob} ${max_load.value}`}`;
  return [outcome.toUpperCase(), simulated && 'SIMULATED', found].filter(Boolean).join(', ');
}

export function noSettings({ warnings }: Comparison): string {
  return warnings.some(({ code }) => code === 'settings_unreadable') ? '' : 'No setting differs.';
}

export function stageTitle({ a, b }: StageComparison): string {
  const loads = new Set([a, b].flatMap((side) => (side ? loadName(side.load) : [])));
  const part = (name: string, side: StageSide | null): string =>
    side === null
      ? `${name} did not run this load`
      : `${name} completed ${formatInteger(side.completed)} in stage ${side.stages.join('+')}`;
  return `${[...loads].join(' against ')}: ${part('A', a)}, ${part('B', b)}`;
}

/** Returns the metric's name, then a cell for each of `COLUMNS`. */
export function changeCells(row: FigureChange, noun: string): string[] {
  const { figure: key, a, b, change, interval, verdict, samples_needed } = row;
  const isShare = key === 'error_rate';
  const value = (each: number | null): string => {
    if (each === null) return UNKNOWN;
    if (isShare) return `${formatNumber(100 * each)}%`;
    return higherIsBetter(key) ? formatFixed(each) : formatLatency(each);
  };
  const moved = (share: number): string => {
    if (isShare) return `${signed(100 * share)} pt`;
    return 1 + share >= MULTIPLE_FROM ? `×${formatFixed(1 + share)}` : `${signed(100 * share)}%`;
  };
  const range = ([low, high]: [number, number]): string =>
    !isShare && low > 0 && 1 + high > OPEN_FROM * (1 + (change ?? 0))
      ? `${moved(low)} or more`
      : `${moved(low)} to ${moved(high)}`;
  return [
    figureName(key, noun),
    value(a),
    value(b),
    change === null ? UNKNOWN : moved(change),
    interval === null ? UNKNOWN : range(interval),
    samples_needed === null ? verdict.replaceAll('_', ' ') : `needs ~${formatInteger(samples_needed)} ${noun}s`,
  ];
}

export function conclusion({ a, stages, confidence }: Comparison): string[] {
  const verdicts = stages.flatMap(({ figures }) => figures.map(({ verdict }) => verdict));
  if (verdicts.length === 0) return ['Nothing could be compared.'];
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

/** Returns the first few warnings of each report, shortened, with the side that each is from. */
export function passedOnWarnings({ a, b }: Comparison): [string, string][] {
  return Object.entries({ A: a, B: b }).flatMap(([side, { warnings }]) => {
    const more = warnings.length - WARNINGS_SHOWN;
    return [
      ...warnings.slice(0, WARNINGS_SHOWN).map(({ message }) => oneLine(message, 180)),
      ...(more > 0 ? [`… and ${more} more in its report`] : []),
    ].map((text): [string, string] => [side, text]);
  });
}

/** Returns the gate's verdict, then its reasons. */
export function gateLines({ gate }: Comparison): string[] {
  if (gate === null) return [];
  const limit = formatExactShare(gate.fail_on);
  const words: Record<Gate['verdict'], string> = {
    failed: 'FAILED',
    worse: `passed. B is worse, but not clearly by more than ${limit}`,
    inconclusive: 'passed, but inconclusive',
    no_loss_shown: 'passed, no loss shown',
  };
  return [`Gate at ${limit}: ${words[gate.verdict]}`, ...gate.reasons];
}

function signed(percent: number): string {
  const size = Math.abs(percent);
  const digits = size >= 99.95 ? formatInteger(size) : size.toFixed(size > 0 && size < 0.095 ? 2 : 1);
  return `${percent < 0 ? '-' : percent > 0 ? '+' : ''}${digits}`;
}
