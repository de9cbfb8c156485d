import { compareRuns } from '../../../engine/compare/compare-runs.js';
import { readRun } from '../../../engine/compare/run.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { asNumber } from '../../../engine/util/values.js';
import { type Args, textOf } from '../command.js';
import { findEnded } from '../find-ended.js';
import { comparisonMarkdown } from '../output/compare-markdown.js';
import { comparisonTable } from '../output/compare-table.js';
import { gateLines } from '../output/compare-text.js';
import { print, printJson, say } from '../output/print.js';

export async function compare(args: Args): Promise<number> {
  const { words, flags } = args;
  if (words.length < 2)
    throw new UsageError('Name two sessions, the baseline first: benchtop compare A B\nList them: benchtop ls');
  if (flags.json && flags.markdown) throw new UsageError('--json and --markdown exclude each other. Give one.');
  const failOn = readLimit(textOf(args, 'fail-on'));
  const a = await findEnded(words[0], flags.force === true);
  const b = await findEnded(words[1], flags.force === true);
  const comparison = compareRuns(await readRun(a), await readRun(b), failOn);
  if (flags.json) printJson(comparison);
  else print(flags.markdown ? comparisonMarkdown(comparison) : comparisonTable(comparison));
  const { gate } = comparison;
  // JSON and Markdown go to a file, but the CI job's log should still say why the gate failed or was inconclusive.
  if ((flags.json || flags.markdown) && (gate?.verdict === 'failed' || gate?.verdict === 'inconclusive'))
    say(gateLines(comparison).join('\n'));
  return gate?.passed === false ? EXIT.gate : EXIT.ok;
}

/** A bare 1 or 5 would be 100% or 500% as a share, and such a gate would pass nearly anything. */
function readLimit(written: string | undefined): number | null {
  if (written === undefined) return null;
  const inPercent = written.trim().endsWith('%');
  const number = asNumber(inPercent ? written.trim().slice(0, -1) : written) ?? -1;
  if (number >= 0 && number < (inPercent ? 100 : 1)) return inPercent ? number / 100 : number;
  throw new UsageError(`--fail-on takes a share below 100%, such as 5% or 0.05, not "${oneLine(written)}".`);
}
