import type { ConfigFigures, Report } from '../../../../engine/protocol/report.js';
import { rankingColumns } from '../../../../engine/report/columns.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { oneLine } from '../../../../engine/util/text.js';
import { describeParams, inRankOrder } from '../../../../engine/wording/config.js';
import { describeBest } from '../../../../engine/wording/winner.js';
import { type Column, figure, labelled, seeInSummary, table, withRest } from '../table.js';

const CONFIGS_SHOWN = 40;
const COMMAND_LENGTH = 20_000;

export function rankingTable({ configs = [], ranked_by: metric }: Report): string {
  if (!metric) return '';
  const shown = inRankOrder(configs).slice(0, CONFIGS_SHOWN);
  const columns: Column<ConfigFigures>[] = [
    figure('Rank', 0, ({ rank }) => String(rank ?? UNKNOWN)),
    { title: 'Configuration', cell: ({ config, params }) => `#${config} ${describeParams(params)}`, wrapTo: 28 },
    ...rankingColumns(configs, metric),
  ];
  const known = columns.filter((column) => !column.rank || shown.some((each) => column.cell(each) !== UNKNOWN));
  return withRest(table(shown, known, { rest: seeInSummary }), configs.length - shown.length);
}

/** The command stands on a line of its own and is never wrapped, so that it can be copied. */
export function winnerSummary({ configs = [], ranked_by: metric, best }: Report): string {
  if (!metric) return '';
  if (!best) return labelled([['Best', 'none, since no configuration has completed with a result']]);
  const command = configs[best.config]?.command;
  const lines = describeBest(best, configs, metric).map((sentence, index) => [index === 0 ? 'Best' : '', sentence]);
  return (
    labelled(lines) +
    (command
      ? `\nIts command${command.includes('{port}') ? ', with a free port for {port}' : ''}:\n  ${oneLine(command, COMMAND_LENGTH)}`
      : '')
  );
}
