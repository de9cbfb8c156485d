import { nounOf, type Report, type StageFigures } from '../../../../engine/protocol/report.js';
import { type PartRow, partColumns } from '../../../../engine/report/columns.js';
import { sloLines } from '../../../../engine/report/slo-lines.js';
import { formatInteger, UNKNOWN } from '../../../../engine/util/format.js';
import { oneLine } from '../../../../engine/util/text.js';
import { type GroupRow, groupRows, groupTitle } from '../../../../engine/wording/group.js';
import { stageLabel } from '../../../../engine/wording/report.js';
import { metSlo, reportedCauses } from '../../../../engine/wording/slo.js';
import { type Column, figure, labelled, seeInSummary, table, withRest } from '../table.js';

const GROUP_ROWS_SHOWN = 40;
const GRID_STAGES_SHOWN = 40;
/** Groups differ in their timings and cache hits, while their rates mostly follow the dataset. */
const GROUP_RANKS: Record<string, number> = {
  done: 1,
  'TTFT p50': 1,
  'cache hits': 1,
  within: 1,
  'requests/s': 5,
  'tok/s': 7,
};

export function stageTable(report: Report, width?: number): string {
  const name: Column<StageFigures> = { title: 'Stage', cell: stageLabel, wrapTo: 18 };
  const { stages, configs = [], best } = report;
  if (configs.length === 0) return partTable(report, stages, [name], { width });
  const names = [figure<StageFigures>('Config', 0, ({ config }) => `#${config}`), name];
  if (stages.length <= GRID_STAGES_SHOWN) return partTable(report, stages, names, { width });
  const own = stages.filter(({ config }) => config === best?.config);
  const rest = `… and ${formatInteger(stages.length - own.length)} stages of other configurations in: benchtop report --format csv`;
  return [partTable(report, own, names, { width }), rest].filter(Boolean).join('\n');
}

export function groupTable(report: Report): string {
  const rows = groupRows(report);
  const names: Column<GroupRow>[] = [
    { title: 'Stage', cell: ({ stage }) => (stage ? stageLabel(stage) : ''), wrapTo: 18 },
    { title: oneLine(groupTitle(report), 24), cell: ({ group }) => group, wrapTo: 18 },
  ];
  const shown = partTable(report, rows.slice(0, GROUP_ROWS_SHOWN), names, { ranks: GROUP_RANKS });
  return withRest(shown, rows.length - GROUP_ROWS_SHOWN);
}

function partTable<Row extends PartRow>(
  report: Report,
  parts: Row[],
  names: Column<Row>[],
  { width, ranks = {} }: { width?: number; ranks?: Record<string, number> },
): string {
  const cause = (part: Row): string =>
    metSlo(part) === false ? `because of ${reportedCauses(part, nounOf(report))}` : '';
  const columns: Column<Row>[] = [...names, ...partColumns(report), { cell: cause, wrapTo: 24 }];
  const bounded = (column: Column<Row>): boolean => column.right === true && !column.rank;
  const known = columns.filter(
    (column) => bounded(column) || parts.some((part) => ![UNKNOWN, ''].includes(column.cell(part))),
  );
  const ranked = known.map((column) => ({
    ...column,
    rank: column.rank && (ranks[column.title ?? ''] ?? column.rank),
  }));
  return table(parts, ranked, { width, rest: seeInSummary });
}

export function sloSummary(report: Report): string {
  return labelled(sloLines(report));
}
