import { describeLoad } from '../../protocol/load.js';
import { loadVaries, type Report } from '../../protocol/report.js';
import { sloLines } from '../../report/slo-lines.js';
import { formatInteger } from '../../util/format.js';
import { code, codeInTable, list, prose } from '../../util/markdown.js';
import { warningsToShow } from '../../wording/report.js';
import type { ExportSource } from '../common/export-format.js';
import { groupTable, stageTable, timingTable } from './figures.js';
import { gridSections } from './grid.js';
import { jobSections } from './jobs.js';
import { table } from './table.js';
import { totals } from './totals.js';

const WARNINGS_SHOWN = 20;

/** Formats a report for a pull request. Empty sections are left out. */
export function* reportMarkdown({ folder, report }: ExportSource): Generator<string> {
  const { simulated, failure, bottleneck, best, errors } = report;
  const sections = [
    heading(report),
    simulated ? '> **Simulated:** these numbers describe no real server or GPU.' : '',
    failure === null ? '' : `**Failure:** ${prose(failure)}`,
    totals(report, folder),
    ...gridSections(report),
    loadVaries(report) ? stageTable(report) : timingTable(report),
    groupTable(report),
    ...jobSections(report),
    list(sloLines(report).map(([label, text]) => `**${label}:** ${prose(text)}`)),
    bottleneck ? `**Bottleneck${best ? ' of the winner' : ''}:** ${prose(bottleneck.message)}` : '',
    table(errors, [
      { title: 'Failure', text: true, cell: ({ kind }) => codeInTable(kind) },
      { title: 'count', cell: ({ count }) => formatInteger(count) },
      { title: 'example', text: true, cell: ({ example }) => codeInTable(example) },
    ]),
    warnings(report),
  ];
  yield `${sections.filter((section) => section !== '').join('\n\n')}\n`;
}

function heading({ session, outcome, model, stages }: Report): string {
  const loads = [...new Set(stages.map(({ load }) => describeLoad(load)))];
  const parts = [outcome, model && code(model), loads.length === 1 && loads[0]];
  return `### benchtop ${code(session)}: ${parts.filter(Boolean).join(', ')}`;
}

function warnings(report: Report): string {
  const messages = warningsToShow(report).map(({ message }) => prose(message));
  const more = messages.length - WARNINGS_SHOWN;
  if (more > 0) messages.splice(WARNINGS_SHOWN, more, `… and ${formatInteger(more)} more in \`result_summary.json\`.`);
  return messages.length === 0 ? '' : `**Warnings**\n\n${list(messages)}`;
}
