import type { ConfigFigures, Report } from '../../protocol/report.js';
import { rankingColumns } from '../../report/columns.js';
import { formatInteger } from '../../util/format.js';
import { codeBlock, codeInTable, prose } from '../../util/markdown.js';
import { describeParams, inRankOrder } from '../../wording/config.js';
import { describeBest } from '../../wording/winner.js';
import { type Column, fromReport, table } from './table.js';

/** Returns the winner with its command line, and the ranking. The warnings say why a configuration failed. */
export function gridSections({ configs = [], ranked_by: metric, best }: Report): string[] {
  if (!metric || configs.length === 0) return [];
  const command = configs[best?.config ?? -1]?.command;
  const columns: Column<ConfigFigures>[] = [
    { title: 'Rank', cell: ({ rank }) => formatInteger(rank) },
    {
      title: 'Configuration',
      text: true,
      cell: ({ config, params }) => codeInTable(`#${config} ${describeParams(params)}`),
    },
    ...rankingColumns(configs, metric).map(fromReport),
  ];
  return [
    `**Best:** ${best ? prose(describeBest(best, configs, metric).join(' ')) : 'No configuration could be ranked.'}`,
    command ? codeBlock(command, 'sh') : '',
    table(inRankOrder(configs), columns),
  ];
}
