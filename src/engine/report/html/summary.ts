import { describeLoad } from '../../protocol/load.js';
import { type Figures, loadVaries, nounOf, type Report, runsJobs, type Usage } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import { formatInteger, pluralize } from '../../util/format.js';
import { describeCache } from '../../wording/cache.js';
import { describeConversations, warningsToShow } from '../../wording/report.js';
import { describeTimestamps } from '../../wording/timestamp.js';
import { format } from './chart.js';
import type { Grid } from './grid.js';
import { badge, callout, definitions, type HtmlContent, html, moreInFile, section } from './markup.js';
import { timingTable } from './tables.js';
import { sessionTiles, tile, tilesOf } from './tiles.js';

const WARNINGS_SHOWN = 50;
const TOKEN_SOURCES = {
  usage: 'counted by the server',
  tokenizer: 'counted by the tokenizer',
  chunks: 'counted as chunks',
};

export function heading(report: Report, startedMs: number | null): HtmlContent {
  const { session, outcome, model, stages, failure, samples, configs = [] } = report;
  const count = configs.length > 0 && pluralize(configs.length, 'configuration');
  const load = loadVaries(report) ? pluralize(stages.length, 'stage') : stages[0] && describeLoad(stages[0].load);
  const started = startedMs !== null && `${new Date(startedMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const style = outcome === 'completed' ? 'good' : outcome === 'failed' ? 'bad' : 'warn';
  const simulated = report.simulated || report.gpus.some((gpu) => gpu.simulated);
  return html`${simulated && html`<p class="simulated"><b>SIMULATED</b> These numbers describe no real server or GPU.</p>`}
<header><p class="brand">benchtop report</p><h1><bdi>${session}</bdi> ${badge(outcome, style)} ${samples.failed > 0 && badge(`${formatInteger(samples.failed)} failed`, 'bad')}</h1>
<p class="about">${[model, count, load, started].map((each) => (each ? html`<bdi>${each}</bdi>` : null))}</p></header>
${failure !== null && callout('bad', 'The session failed', html`<pre>${failure}</pre>`)}`;
}

/** In a grid, the rates and timings are those of the stage that won, and the session as a whole has only counts. */
export function totals(report: Report, grid: Grid | null): HtmlContent {
  const { samples, duration_s, paused_s, tokens, energy, not_started, iterations } = report;
  const noun = nounOf(report);
  if (samples.issued === 0)
    return grid === null && callout('plain', `No ${noun} was issued`, html`<p>There are no results to show.</p>`);
  const others = { failed: samples.failed, cancelled: samples.cancelled, 'not started': not_started };
  const notes = Object.entries(others).flatMap(([name, count]) => (count ? `${formatInteger(count)} ${name}` : []));
  const [completed, outOf] = [
    formatInteger(samples.completed),
    [`of ${formatInteger(samples.issued)}`, ...notes].join(', '),
  ];
  const counts = definitions([
    ['Completed', grid && `${completed} ${outOf}`],
    [
      runsJobs(report) ? 'Elapsed' : 'Duration',
      `${format(duration_s)} s${paused_s > 0 ? `, not counting ${format(paused_s)} s paused` : ''}`,
    ],
    ['Conversations', describeConversations(report)],
    [
      'Tokens',
      tokens.source &&
        `${format(tokens.input)} in, ${report.throughput.inputs_per_s ? '' : `${format(tokens.output)} out, `}${TOKEN_SOURCES[tokens.source]}`,
    ],
    ['Retries', samples.retries > 0 && formatInteger(samples.retries)],
    ...(grid ? [describeEnergy({ ...energy, output_tokens_per_j: null })] : resources(report)),
    [
      'Iterations',
      iterations && `${pluralize(iterations.written, 'record')}, ${formatInteger(iterations.malformed)} malformed`,
    ],
  ]);
  if (grid) return [winnersFigures(report, grid), section('All configurations together', counts)];
  return html`<div class="tiles">${tile('Completed', completed, outOf)}${sessionTiles(report)}</div>${counts}`;
}

export function warnings(report: Report): HtmlContent {
  const all = warningsToShow(report);
  const items = all
    .slice(0, WARNINGS_SHOWN)
    .map(({ code, message }) => html`<div class="warning"><code>${code}</code><p>${message}</p></div>`);
  return section('Warnings', [items, moreInFile(all.length, WARNINGS_SHOWN, FILES.summary)]);
}

function winnersFigures(report: Report, { winner }: Grid): HtmlContent {
  if (!winner?.rankedStage) return null;
  const won = winner.rankedStage;
  return section(
    'The winner',
    [html`<div class="tiles">${tilesOf(report, won)}</div>`, timingTable(report, won), definitions(resources(won))],
    html`These figures are from stage ${won.stage}, which ran <bdi>${winner.label}</bdi> at ${describeLoad(won.load)}.`,
  );
}

function resources(figures: Figures & Usage): [string, HtmlContent][] {
  return [
    ['Prefix cache', describeCache(figures.tokens)],
    ['Timestamps', describeTimestamps(figures)],
    describeEnergy(figures.energy),
  ];
}

function describeEnergy({ joules, output_tokens_per_j: perJoule }: Usage['energy']): [string, HtmlContent] {
  return [
    'GPU energy',
    joules !== null && `${format(joules)} J${perJoule === null ? '' : `, ${format(perJoule)} output tokens/J`}`,
  ];
}
