import type { Report, StageFigures } from '../../protocol/report.js';
import { partColumns } from '../../report/columns.js';
import { formatInteger, formatLatency, UNKNOWN } from '../../util/format.js';
import { codeInTable } from '../../util/markdown.js';
import { describeParams } from '../../wording/config.js';
import { type GroupRow, groupRows, groupTitle } from '../../wording/group.js';
import { stageLabel } from '../../wording/report.js';
import { type TimingRow, timingRows } from '../../wording/timing-rows.js';
import { configOfStage } from '../common/stage-facts.js';
import { type Column, fromReport, table } from './table.js';

export function timingTable(report: Report): string {
  return table(timingRows(report), [
    { title: 'Timing', text: true, cell: ([name]) => name },
    ...(['mean', 'p50', 'p90', 'p99', 'max'] as const).map(
      (at): Column<TimingRow> => ({ title: at, cell: ([, values]) => formatLatency(values[at]) }),
    ),
    { title: 'count', cell: ([, { count }]) => formatInteger(count) },
  ]);
}

export function stageTable(report: Report): string {
  const columns = [...stageNames<StageFigures>(report, (stage) => stage), ...partColumns(report).map(fromReport)];
  return table(report.stages, columns, '`benchtop report --format csv`');
}

export function groupTable(report: Report): string {
  return table(groupRows(report), [
    ...stageNames<GroupRow>(report, ({ stage }) => stage),
    { title: codeInTable(groupTitle(report)), text: true, cell: ({ group }) => codeInTable(group) },
    ...partColumns(report).map(fromReport),
  ]);
}

function stageNames<Row>(report: Report, of: (row: Row) => StageFigures | undefined): Column<Row>[] {
  const column = (title: string, name: (stage: StageFigures) => string): Column<Row> => ({
    title,
    text: true,
    cell: (row) => {
      const stage = of(row);
      return stage ? name(stage) : UNKNOWN;
    },
  });
  return [
    column('Stage', stageLabel),
    column('Configuration', (stage) => codeInTable(describeParams(configOfStage(report, stage)?.params ?? {}))),
  ];
}
