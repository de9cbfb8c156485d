import { describeLoad, levelOf } from '../../protocol/load.js';
import type { Efficiency, Report } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import { formatFixed, formatShare, UNKNOWN } from '../../util/format.js';
import { oneLine } from '../../util/text.js';
import { configState, formatCost, formatRankValue, rankTitle } from '../../wording/config.js';
import { describeSearchedLoad } from '../../wording/slo.js';
import { format } from './chart.js';
import type { Grid, ShownConfig } from './grid.js';
import { badge, type Column, type HtmlContent, html, moreInFile, section, sortedAs, table } from './markup.js';

const ROWS_SHOWN = 1000;
const PARAM_LENGTH = 80;
const CAUSE_LENGTH = 500;

/** The table of a grid's configurations, which the page's script sorts. */
export function ranking(report: Report, grid: Grid): HtmlContent {
  const { configs, metric, unit } = grid;
  const title = rankTitle(metric, unit);
  const names = Object.keys(configs[0]?.params ?? {});
  const identity: Column<ShownConfig>[] = [
    ['Rank', ({ rank }) => rank ?? UNKNOWN],
    ['config', ({ config }) => sortedAs(config, (number) => `#${number}`)],
    ...names.map((name): Column<ShownConfig> => [name, ({ params }) => param(params[name]), 'text']),
    ['outcome', (config) => outcome(config), 'text'],
  ];
  const rows = table(configs.slice(0, ROWS_SHOWN), [...identity, ...figureColumns(report, grid)], {
    // A failed configuration has no figures, so its cause takes their place.
    remark: { after: identity.length, of: ({ failure }) => failure !== null && cut(failure) },
  });
  const held = report.slo === null ? 'had more than 1% of their requests fail' : 'missed the SLO';
  const notes = [
    `The configurations are ranked by ${title}, and those that ${held} come last. A row's figures are those of one stage, at the load shown.`,
    html`<span class="hint"> Click a heading to sort.</span>`,
  ];
  const body = [
    html`<div class="sortable scrolls">${rows}</div>`,
    moreInFile(configs.length, ROWS_SHOWN, FILES.summary),
  ];
  return section('Ranking', body, notes);
}

function figureColumns(report: Report, { metric, unit }: Grid): Column<ShownConfig>[] {
  const efficiency = (
    title: string,
    key: Exclude<keyof Efficiency, 'per'>,
    text = formatFixed,
  ): Column<ShownConfig> => [title, ({ result }) => sortedAs(result?.efficiency[key] ?? null, text)];
  const ranked: Column<ShownConfig> = [
    rankTitle(metric, unit),
    ({ result }) => sortedAs(result?.value ?? null, (value) => html`<b>${formatRankValue(metric, value)}</b>`),
  ];
  return [
    ranked,
    [
      'at load',
      ({ result }) => (result ? sortedAs(levelOf(result.load)?.value ?? 0, () => describeLoad(result.load)) : UNKNOWN),
      'text',
    ],
    ...(metric === 'tokens_per_user' ? [] : [efficiency('tokens/s per user', 'output_tokens_per_s_per_user')]),
    ...(metric === 'output_tokens_per_s' ? [] : [efficiency(`tokens/s per ${unit}`, 'output_tokens_per_s_per_gpu')]),
    ...(metric === 'cost'
      ? []
      : [efficiency('cost per 1M output tokens', 'cost_per_million_output_tokens', formatCost)]),
    // Embeddings and rerank have no output tokens.
    ...(report.throughput.inputs_per_s
      ? [efficiency('cost per 1M tokens', 'cost_per_million_tokens', formatCost)]
      : []),
    ['failed', ({ result }) => sortedAs(result?.error_rate || null, formatShare)],
    [
      'highest load',
      ({ max_load: found }) =>
        found
          ? sortedAs(found.value ?? 0, (level) => (level ? describeSearchedLoad(report, found.knob, level) : 'none'))
          : UNKNOWN,
    ],
    ['start-up', ({ ready_s }) => sortedAs(ready_s, (seconds) => format(seconds, 'clock'))],
  ];
}

/** The first line says how the worker ended, and its last output says why. */
function cut(cause: string): string {
  const [first = ''] = cause.slice(0, CAUSE_LENGTH).split('\n');
  return cause.length > first.length + CAUSE_LENGTH ? `${first}\n…${cause.slice(-CAUSE_LENGTH)}` : cause;
}

function param(value: string | undefined): HtmlContent {
  return value === undefined ? UNKNOWN : html`<bdi>${oneLine(value, PARAM_LENGTH)}</bdi>`;
}

function outcome(config: ShownConfig): HtmlContent {
  const isBad = config.outcome === 'failed' || config.result?.met === false;
  return badge(configState(config), isBad ? 'bad' : config.rank === null ? 'warn' : 'good');
}
