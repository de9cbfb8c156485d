import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeLoad } from '../../../../engine/protocol/load.js';
import { loadVaries, nounOf, type Report, runsJobs } from '../../../../engine/protocol/report.js';
import { FILES } from '../../../../engine/protocol/session-folder.js';
import {
  describeCounts,
  describeNodes,
  describeThroughput,
  withUnits,
} from '../../../../engine/report/summary-lines.js';
import { formatFixed, formatInteger, UNKNOWN } from '../../../../engine/util/format.js';
import { capitalized, oneLine } from '../../../../engine/util/text.js';
import { describeCache } from '../../../../engine/wording/cache.js';
import {
  describeConversations,
  efficiencyLines,
  TOKEN_SOURCES,
  warningsToShow,
} from '../../../../engine/wording/report.js';
import { describeTimestamps } from '../../../../engine/wording/timestamp.js';
import { jobDuration } from '../../../text/job-words.js';
import { outputWidth } from '../print.js';
import { labelled } from '../table.js';
import { flowItems, wrapProse } from '../wrap.js';
import { gpuTable } from './gpus.js';
import { rankingTable, winnerSummary } from './grid.js';
import { jobResults } from './jobs.js';
import { groupTable, sloSummary, stageTable } from './stages.js';
import { failureTable, metricTable, serverTable, timingTable } from './tables.js';

/** Formats a report for the terminal. Empty sections are left out. */
export function formatSummary(report: Report, folder: string): string {
  const isGrid = Boolean(report.configs?.length);
  const totals = { ...counts(report, folder), ...(!isGrid && rates(report)) };
  const sections = [
    heading(report),
    labelled(Object.entries(totals).flatMap(([label, text]) => (text ? [[label, text]] : []))),
    loadVaries(report) ? stageTable(report) : timingTable(report),
    groupTable(report),
    rankingTable(report),
    winnerSummary(report),
    sloSummary(report),
    wrapProse(
      `${isGrid && report.bottleneck ? 'The limit of the winner: ' : ''}${report.bottleneck?.message ?? ''}`,
      outputWidth(),
    ),
    runsJobs(report) ? jobResults(report) : isGrid ? '' : metricTable(report),
    isGrid ? '' : serverTable(report),
    gpuTable(report),
    failureTable(report),
    wrapProse(warnings(report), outputWidth()),
    files(folder),
  ];
  return sections.filter((section) => section !== '').join('\n\n');
}

function files(folder: string): string {
  const page = join(folder, FILES.html);
  return `Files: ${folder}${existsSync(page) ? `\nReport: ${page}` : ''}`;
}

function heading({ session, outcome, model, stages, simulated }: Report): string {
  const loads = [...new Set(stages.map(({ load }) => describeLoad(load)))];
  const parts = [session, outcome.toUpperCase(), oneLine(model ?? ''), loads.length === 1 ? loads[0] : ''];
  return (
    flowItems(
      parts.flatMap((part) => part || []),
      outputWidth(),
    ) + (simulated ? '\nSIMULATED: these numbers describe no real server or GPU.' : '')
  );
}

type Lines = Record<string, string | null | false>;

function counts(report: Report, folder: string): Lines {
  const { duration_s, paused_s } = report;
  const time = (seconds: number): string => (runsJobs(report) ? jobDuration(seconds) : `${formatFixed(seconds)} s`);
  const paused = paused_s > 0 ? `, not counting ${time(paused_s)} paused` : '';
  return {
    [`${capitalized(nounOf(report))}s`]: describeCounts(report),
    Conversations: describeConversations(report),
    [runsJobs(report) ? 'Elapsed' : 'Duration']: time(duration_s) + paused,
    Nodes: describeNodes(report, folder),
    Timestamps: describeTimestamps(report),
  };
}

/** A grid leaves these out, since they would mix its configurations. */
function rates(report: Report): Lines {
  const { throughput, tokens, energy, iterations } = report;
  const tokensOut = throughput.inputs_per_s ? '' : `, ${formatInteger(tokens.output)} out`;
  return {
    Throughput: describeThroughput(report) || UNKNOWN,
    ...(!loadVaries(report) && Object.fromEntries(efficiencyLines(report))),
    Tokens: tokens.source && `${formatInteger(tokens.input)} in${tokensOut} (${TOKEN_SOURCES[tokens.source]})`,
    'Prefix cache': describeCache(tokens),
    'GPU energy': withUnits({ J: energy.joules, 'output tokens/J': energy.output_tokens_per_j }),
    Iterations:
      iterations && `${formatInteger(iterations.written)} records, ${formatInteger(iterations.malformed)} malformed`,
  };
}

function warnings(report: Report): string {
  return warningsToShow(report)
    .map(({ message }) => `Warning: ${message.replaceAll('\n', '\n  ')}`)
    .join('\n');
}
