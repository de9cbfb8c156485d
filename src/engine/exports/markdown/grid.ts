import {
  configState,
  describeBest,
  describeParams,
  formatRankValue,
  inRankOrder,
  rankTitle,
  unitOf,
} from '../../protocol/config-words.js';
import { describeLoad } from '../../protocol/load.js';
import type { ConfigFigures, Report } from '../../protocol/report.js';
import { formatFixed, formatInteger, UNKNOWN } from '../../util/format.js';
import { codeBlock, codeInTable, prose } from '../../util/markdown.js';
import { efficiencyColumns } from './figures.js';
import { type Column, table } from './table.js';

/** Returns the winner with its command line, and the ranking. The warnings say why a configuration failed. */
export function gridSections({ configs = [], ranked_by: metric, best }: Report): string[] {
  if (!metric || configs.length === 0) return [];
  const unit = unitOf(configs);
  const title = rankTitle(metric, unit);
  const command = configs[best?.config ?? -1]?.command;
  const columns: Column<ConfigFigures>[] = [
    { title: 'Rank', cell: ({ rank }) => formatInteger(rank) },
    {
      title: 'Configuration',
      text: true,
      cell: ({ config, params }) => `${config} ${codeInTable(describeParams(params))}`,
    },
    { title, cell: ({ result }) => formatRankValue(metric, result?.value ?? null) },
    { title: 'at', text: true, cell: ({ result }) => (result ? describeLoad(result.load) : UNKNOWN) },
    ...efficiencyColumns<ConfigFigures>(unit, ({ result }) => result?.efficiency).filter(
      (each) => each.title !== title,
    ),
    { title: 'ready in', cell: ({ ready_s }) => (ready_s === null ? UNKNOWN : `${formatFixed(ready_s)} s`) },
    { title: 'outcome', text: true, cell: configState },
  ];
  return [
    `**Best:** ${best ? prose(describeBest(best, configs, metric).join(' ')) : 'No configuration could be ranked.'}`,
    command ? codeBlock(command, 'sh') : '',
    table(inRankOrder(configs), columns),
  ];
}
