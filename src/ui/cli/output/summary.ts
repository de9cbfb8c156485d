import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeCache } from '../../../engine/protocol/cache-words.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import { batchTokenRate, loadVaries, nounOf, type Report, runsJobs } from '../../../engine/protocol/report.js';
import {
  describeConversations,
  efficiencyLines,
  reportRate,
  TOKEN_SOURCES,
  warningsToShow,
} from '../../../engine/protocol/report-words.js';
import { FILES } from '../../../engine/protocol/session-folder.js';
import { describeTimestamps } from '../../../engine/protocol/timestamp-words.js';
import { formatFixed, formatInteger, UNKNOWN } from '../../../engine/util/format.js';
import { capitalized, oneLine } from '../../../engine/util/text.js';
import { jobDuration } from '../../text/job-words.js';
import { outputWidth } from './print.js';
import { gpuTable } from './summary-gpus.js';
import { rankingTable, winnerSummary } from './summary-grid.js';
import { jobResults } from './summary-jobs.js';
import { groupTable, sloSummary, stageTable } from './summary-stages.js';
import { failureTable, metricTable, serverTable, timingTable } from './summary-tables.js';
import { labelled } from './table.js';
import { flowItems, wrapProse } from './wrap.js';

/** Formats a report for the terminal. Empty sections are left out. */
export function formatSummary(report: Report, folder: string): string {
  const isGrid = Boolean(report.configs?.length);
  const sections = [
    heading(report),
    labelled(isGrid ? counts(report) : [...counts(report), ...rates(report)]),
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

function counts(report: Report): string[][] {
  const { samples, duration_s, paused_s, not_started } = report;
  const conversations = describeConversations(report);
  const timestamps = describeTimestamps(report);
  const { issued, completed, failed, cancelled, retries } = samples;
  const notes = Object.entries({
    failed,
    cancelled,
    'not started': not_started ?? 0,
    [retries === 1 ? 'retry' : 'retries']: retries,
  }).filter(([name, count]) => count > 0 || name === 'failed');
  const time = (seconds: number): string => (runsJobs(report) ? jobDuration(seconds) : `${formatFixed(seconds)} s`);
  return [
    [
      `${capitalized(nounOf(report))}s`,
      [
        `${formatInteger(completed)} of ${formatInteger(issued + (runsJobs(report) ? (not_started ?? 0) : 0))} completed`,
        ...notes.map(([name, each]) => `${formatInteger(each)} ${name}`),
      ].join(', '),
    ],
    ...(conversations === null ? [] : [['Conversations', conversations]]),
    [
      runsJobs(report) ? 'Elapsed' : 'Duration',
      `${time(duration_s)}${paused_s > 0 ? `, not counting ${time(paused_s)} paused` : ''}`,
    ],
    ...(timestamps === null ? [] : [['Timestamps', timestamps]]),
  ];
}

/** A grid leaves these out, since they would mix its configurations. */
function rates(report: Report): string[][] {
  const { throughput, tokens, energy, iterations } = report;
  const cache = describeCache(tokens);
  const { unit, scaled } = reportRate(report);
  const tokenRate = Object.entries({
    inputs: throughput.inputs_per_s ?? null,
    'input tokens': batchTokenRate(throughput),
    'output tokens': throughput.output_tokens_per_s,
  })
    .map(([name, rate]) => (rate === null ? '' : `, ${formatFixed(rate)} ${name}/s`))
    .join('');
  const tokensOut = throughput.inputs_per_s ? '' : `, ${formatInteger(tokens.output)} out`;
  const perJoule =
    energy.output_tokens_per_j === null ? '' : `, ${formatFixed(energy.output_tokens_per_j)} output tokens/J`;

  return [
    [
      'Throughput',
      throughput.samples_per_s === null
        ? UNKNOWN
        : `${formatFixed(scaled(throughput.samples_per_s))} ${nounOf(report)}s/${unit}${tokenRate}`,
    ],
    ...(loadVaries(report) ? [] : efficiencyLines(report)),
    ...(tokens.source === null
      ? []
      : [['Tokens', `${formatInteger(tokens.input)} in${tokensOut} (${TOKEN_SOURCES[tokens.source]})`]]),
    ...(cache === null ? [] : [['Prefix cache', cache]]),
    ...(energy.joules === null ? [] : [['GPU energy', `${formatFixed(energy.joules)} J${perJoule}`]]),
    ...(iterations === null
      ? []
      : [
          [
            'Iterations',
            `${formatInteger(iterations.written)} records, ${formatInteger(iterations.malformed)} malformed`,
          ],
        ]),
  ];
}

function warnings(report: Report): string {
  return warningsToShow(report)
    .map(({ message }) => `Warning: ${message.replaceAll('\n', '\n  ')}`)
    .join('\n');
}
