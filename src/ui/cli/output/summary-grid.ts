import {
  configState,
  describeBest,
  describeParams,
  formatCost,
  formatRankValue,
  inRankOrder,
  rankTitle,
  unitOf,
} from '../../../engine/protocol/config-words.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import type { ConfigFigures, Efficiency, Report } from '../../../engine/protocol/report.js';
import { formatFixed, formatLatency, UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Column, figure, labelled, seeInSummary, table } from './table.js';

const CONFIGS_SHOWN = 40;
const COMMAND_LENGTH = 20_000;

export function rankingTable({ configs = [], ranked_by: metric }: Report): string {
  if (!metric) return '';
  const unit = unitOf(configs);
  const shown = inRankOrder(configs).slice(0, CONFIGS_SHOWN);
  const columns: Column<ConfigFigures>[] = [
    figure('Rank', 0, ({ rank }) => String(rank ?? UNKNOWN)),
    { title: 'Configuration', cell: ({ config, params }) => `${config} ${describeParams(params)}`, wrapTo: 28 },
    figure(rankTitle(metric, unit), 0, ({ result }) => formatRankValue(metric, result?.value ?? null)),
    { title: 'at', rank: 2, cell: ({ result }) => (result ? describeLoad(result.load) : UNKNOWN) },
    ...efficiencyColumns<ConfigFigures>(unit, ({ result }) => result?.efficiency, 3),
    figure('start-up', 4, ({ ready_s }) => formatLatency(ready_s === null ? null : 1000 * ready_s)),
    { title: 'outcome', cell: configState },
  ];
  const known = columns.filter((column) => !column.rank || shown.some((each) => column.cell(each) !== UNKNOWN));
  const more = configs.length - shown.length;
  return table(shown, known, { rest: seeInSummary }) + (more > 0 ? `\n… and ${more} more in result_summary.json` : '');
}

/** The command stands on a line of its own and is never wrapped, so that it can be copied. */
export function winnerSummary({ configs = [], ranked_by: metric, best }: Report): string {
  if (!metric) return '';
  if (!best) return labelled([['Best', 'none, since no configuration has completed with a result']]);
  const command = configs[best.config]?.command;
  const lines = describeBest(best, configs, metric).map((sentence, index) => [index === 0 ? 'Best' : '', sentence]);
  return labelled(lines) + (command ? `\nIts command:\n  ${oneLine(command, COMMAND_LENGTH)}` : '');
}

/** The cost is there only if the user asked for it, so it outranks the rates. */
export function efficiencyColumns<Row>(
  unit: string,
  of: (row: Row) => Efficiency | null | undefined,
  rank: number,
): Column<Row>[] {
  return [
    figure('tok/s/user', rank, (row) => formatFixed(of(row)?.output_tokens_per_s_per_user ?? null)),
    figure(`tok/s/${unit}`, rank, (row) => formatFixed(of(row)?.output_tokens_per_s_per_gpu ?? null)),
    figure('cost/1M', 1, (row) => formatCost(of(row)?.cost_per_million_output_tokens ?? null)),
  ];
}
