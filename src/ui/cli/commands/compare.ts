import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listSessions } from '../../../engine/client/find-session.js';
import { compareAll } from '../../../engine/compare/compare-all.js';
import type { Gate } from '../../../engine/compare/comparison.js';
import { parseLimits } from '../../../engine/compare/limits.js';
import { type ComparedRun, readRun } from '../../../engine/compare/run.js';
import { readSummaryFile } from '../../../engine/compare/summary-file.js';
import { rankMetric } from '../../../engine/plan/slo-and-step-schemas.js';
import type { RankMetric } from '../../../engine/protocol/figure-keys.js';
import { FILES } from '../../../engine/protocol/session-folder.js';
import { isSessionFolder } from '../../../engine/store/manifest.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { read } from '../../../engine/util/schemas.js';
import { orNull } from '../../../engine/util/system-files.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, refuseTogether, textOf, textsOf } from '../command.js';
import { findEnded } from '../find-ended.js';
import { comparisonMarkdown } from '../output/compare/pair-markdown.js';
import { comparisonTable } from '../output/compare/pair-table.js';
import { rankedMarkdown } from '../output/compare/ranking-markdown.js';
import { rankedGateLines, rankedTable } from '../output/compare/ranking-table.js';
import { gateLines } from '../output/compare/text.js';
import { print, printJson, say } from '../output/print.js';

export async function compare(args: Args): Promise<number> {
  const { words, flags } = args;
  const [first, ...others] = words;
  if (first === undefined || others.length === 0)
    throw new UsageError('Name two sessions or more, the baseline first: benchtop compare A B\nList them: benchtop ls');
  refuseTogether(args, 'json', 'markdown');
  const limits = parseLimits(textsOf(args, 'fail-on'));
  const rank = readRank(textOf(args, 'rank'));
  const baseline = await readNamed(first, flags.force === true);
  const candidates: ComparedRun[] = [];
  for (const word of others) candidates.push(await readNamed(word, flags.force === true));

  const ranked = compareAll(baseline, candidates, limits, rank);
  const { ranking, comparisons } = ranked;
  const [pair] = comparisons;
  if (pair === undefined || comparisons.length > 1) {
    if (flags.json) printJson(ranked);
    else print(flags.markdown ? rankedMarkdown(ranked) : rankedTable(ranked));
    return conclude(args, ranked.gate, rankedGateLines(ranked));
  }
  const shown = rank === undefined ? undefined : ranking;
  if (flags.json) printJson({ ...pair, ranking });
  else print(flags.markdown ? comparisonMarkdown(pair, shown) : comparisonTable(pair, undefined, shown));
  return conclude(args, pair.gate, gateLines(pair));
}

function conclude({ flags }: Args, gate: Gate | null, lines: string[]): number {
  // JSON and Markdown go to a file, but the CI job's log should still say why the gate failed or was inconclusive.
  if ((flags.json || flags.markdown) && (gate?.verdict === 'failed' || gate?.verdict === 'inconclusive'))
    say(lines.join('\n'));
  return gate?.passed === false ? EXIT.gate : EXIT.ok;
}

function readRank(written: string | undefined): RankMetric | undefined {
  const metric = written === undefined ? undefined : read(rankMetric, written);
  if (written === undefined || metric !== undefined) return metric;
  throw new UsageError(`--rank takes ${rankMetric.expected}, not "${oneLine(written)}".`);
}

/** A session's id or name wins over a file of the same name. */
async function readNamed(word: string, force: boolean): Promise<ComparedRun> {
  const file = summaryAt(word);
  const isSaved = file !== null && !(await listSessions()).some(({ session, name }) => [session, name].includes(word));
  return isSaved ? readSummaryFile(file) : readRun(await findEnded(word, force));
}

/** A CI job often keeps only the summary of a session's folder. */
function summaryAt(word: string): string | null {
  const found = orNull(() => statSync(word));
  if (found === null) return /\.json$/i.test(word) ? word : null;
  if (!found.isDirectory()) return word;
  const inside = join(word, FILES.summary);
  return existsSync(inside) && !isSessionFolder(word) && !existsSync(join(word, FILES.manifest)) ? inside : null;
}
