import { describeCache } from '../../protocol/cache-words.js';
import { describeLoad } from '../../protocol/load.js';
import { type Figures, loadVaries, type MaxLoad, nounOf, type Report, runsJobs } from '../../protocol/report.js';
import {
  describeConversations,
  latencyName,
  maxLoadNotes,
  reportRate,
  unknownGateCause,
  warningsToShow,
} from '../../protocol/report-words.js';
import { FILES } from '../../protocol/session-folder.js';
import {
  becauseIn,
  describeAttainment,
  describeMisses,
  describeSearchedLoad,
  reportedCauses,
} from '../../protocol/slo-words.js';
import { formatInteger, formatShare, pluralize, UNKNOWN } from '../../util/format.js';
import { capitalized } from '../../util/text.js';
import { format } from './chart.js';
import { badge, definitions, type HtmlContent, html, moreInFile, section } from './markup.js';

const WARNINGS_SHOWN = 50;
const TOKEN_SOURCES = {
  usage: 'counted by the server',
  tokenizer: 'counted by the tokenizer',
  chunks: 'counted as chunks',
};

export function heading(report: Report, startedMs: number | null): HtmlContent {
  const { session, outcome, model, stages, failure, samples } = report;
  const load = loadVaries(report) ? pluralize(stages.length, 'stage') : stages[0] && describeLoad(stages[0].load);
  const started = startedMs !== null && `${new Date(startedMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const style = outcome === 'completed' ? 'good' : outcome === 'failed' ? 'bad' : 'warn';
  const simulated = report.simulated || report.gpus.some((gpu) => gpu.simulated);
  return html`${simulated && html`<p class="simulated"><b>SIMULATED</b> These numbers describe no real server or GPU.</p>`}
<header><p class="brand">benchtop report</p><h1><bdi>${session}</bdi> ${badge(outcome, style)} ${samples.failed > 0 && badge(`${formatInteger(samples.failed)} failed`, 'bad')}</h1>
<p class="about">${[model, load, started].map((each) => (each ? html`<bdi>${each}</bdi>` : null))}</p></header>
${failure !== null && callout('bad', 'The session failed', html`<pre>${failure}</pre>`)}`;
}

export function answers(report: Report): HtmlContent {
  const { max_load, bottleneck } = report;
  const found = [
    max_load === null ? sloAnswer(report) : maxLoadAnswer(report, max_load),
    bottleneck &&
      callout(
        'plain',
        bottleneck.kind ? 'What limited the throughput' : 'The knee',
        html`<p>${bottleneck.message}</p>`,
      ),
  ];
  return found.some(Boolean) && html`<div class="answers">${found}</div>`;
}

export function totals(report: Report): HtmlContent {
  const { samples, duration_s, paused_s, tokens, energy, not_started, iterations } = report;
  const noun = nounOf(report);
  if (samples.issued === 0)
    return callout('plain', `No ${noun} was issued`, html`<p>There are no results to show.</p>`);
  const others = { failed: samples.failed, cancelled: samples.cancelled, 'not started': not_started };
  const notes = Object.entries(others).flatMap(([name, count]) => (count ? `${formatInteger(count)} ${name}` : []));
  const { unit, scaled } = reportRate(report);
  const perJoule = energy.output_tokens_per_j === null ? '' : `, ${format(energy.output_tokens_per_j)} output tokens/J`;
  return html`<div class="tiles">${[
    tile('Completed', formatInteger(samples.completed), [`of ${formatInteger(samples.issued)}`, ...notes].join(', ')),
    rateTile(report, `${capitalized(noun)}s/${unit}`, 'samples_per_s', scaled),
    rateTile(report, 'Output tokens/s', 'output_tokens_per_s'),
    Boolean(report.throughput.inputs_per_s) && [
      rateTile(report, 'Inputs/s', 'inputs_per_s'),
      rateTile(report, 'Input tokens/s', 'input_tokens_per_s'),
    ],
    rateTile(report, 'Goodput/s', 'goodput_per_s'),
    !loadVaries(report) && [
      timingTile(report, 'TTFT', 'ttft_ms'),
      timingTile(report, 'TPOT', 'tpot_ms'),
      timingTile(report, capitalized(latencyName(report)), 'latency_ms'),
    ],
  ]}</div>${definitions([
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
    ['Prefix cache', describeCache(tokens)],
    ['Retries', samples.retries > 0 && formatInteger(samples.retries)],
    ['GPU energy', energy.joules !== null && `${format(energy.joules)} J${perJoule}`],
    [
      'Iterations',
      iterations && `${pluralize(iterations.written, 'record')}, ${formatInteger(iterations.malformed)} malformed`,
    ],
  ])}`;
}

export function warnings(report: Report): HtmlContent {
  const all = warningsToShow(report);
  const items = all
    .slice(0, WARNINGS_SHOWN)
    .map(({ code, message }) => html`<div class="warning"><code>${code}</code><p>${message}</p></div>`);
  return section('Warnings', [items, moreInFile(all.length, WARNINGS_SHOWN, FILES.summary)]);
}

function sloAnswer(report: Report): HtmlContent {
  const { slo, stages } = report;
  if (slo === null) return null;
  if (slo.attainment === null)
    return callout('plain', 'SLO not judged', [bounds(report), html`<p>No ${nounOf(report)} could be judged.</p>`]);
  if (loadVaries(report)) {
    const judged = stages.filter((stage) => stage.slo !== null && stage.slo.attainment !== null);
    const missed = judged.filter((stage) => !stage.slo?.met);
    const title = `SLO met in ${judged.length - missed.length} of ${pluralize(judged.length, 'stage')}`;
    const where = describeMisses(missed, nounOf(report)).map((sentence) => html`<p>${sentence}</p>`);
    return callout(missed.length === 0 ? 'good' : slo.passed ? 'warn' : 'bad', title, [bounds(report), where]);
  }
  const gates = slo.gates.map(
    ({ bound, value_ms, met }) =>
      html`<p>Gate <code>${bound}</code> ${verdict(met)} ${value_ms === null ? unknownGateCause(bound, report) : format(value_ms, 'ms')}</p>`,
  );
  const within = html`<p>${describeAttainment(report)}.</p>`;
  const why = !slo.met && html`<p>It was missed because of ${reportedCauses(report, nounOf(report))}.</p>`;
  return callout(slo.met ? 'good' : 'bad', slo.met ? 'SLO met' : 'SLO missed', [bounds(report), why, within, gates]);
}

function maxLoadAnswer(report: Report, found: MaxLoad): HtmlContent {
  const { knob, value, stage, missed_value, missed_stage, complete } = found;
  const at = (level: number): string => describeSearchedLoad(report, knob, level);
  const sentences = [
    value !== null && `Stage ${stage} met it.`,
    missed_value !== null &&
      `Stage ${missed_stage} missed it at ${at(missed_value)}${becauseIn(report, missed_stage)}.`,
    ...maxLoadNotes(found, report.warnings).map((note) => `${capitalized(note)}.`),
  ];
  const title = value === null ? 'No load was found that meets the SLO' : `Highest load within the SLO: ${at(value)}`;
  const style = !complete ? 'warn' : value === null ? 'bad' : 'good';
  return callout(style, title, [bounds(report), html`<p>${sentences.filter(Boolean).join(' ')}</p>`]);
}

export function verdict(met: boolean): HtmlContent {
  return met ? badge('met', 'good') : badge('missed', 'bad');
}

function bounds(report: Report): HtmlContent {
  const { slo } = report;
  const share =
    slo && slo.required_attainment !== null && ` for ${formatShare(slo.required_attainment)} of ${nounOf(report)}s`;
  return slo && html`<p><code>${slo.bounds.join(', ')}</code>${share}</p>`;
}

/** A mean rate over several loads describes none of them, so the tile shows the best stage. */
function rateTile(
  report: Report,
  name: string,
  key: keyof Figures['throughput'],
  scaled = (perSecond: number | null): number | null => perSecond,
): HtmlContent {
  if (!loadVaries(report)) return tile(name, format(scaled(report.throughput[key] ?? null)), null);
  const [best] = report.stages.toSorted((a, b) => (b.throughput[key] ?? -1) - (a.throughput[key] ?? -1));
  return best
    ? tile(`Best ${name.toLowerCase()}`, format(scaled(best.throughput[key] ?? null)), `at ${describeLoad(best.load)}`)
    : null;
}

function timingTile(report: Report, name: string, key: 'ttft_ms' | 'tpot_ms' | 'latency_ms'): HtmlContent {
  return tile(`${name} p50`, format(report[key].p50, 'ms'), `p99 ${format(report[key].p99, 'ms')}`);
}

function tile(name: string, value: string, note: string | null): HtmlContent {
  return value !== UNKNOWN && html`<div class="tile"><span>${name}</span><b>${value}</b><span>${note}</span></div>`;
}

function callout(style: 'good' | 'bad' | 'warn' | 'plain', title: string, body: HtmlContent): HtmlContent {
  return html`<div class="callout ${style}"><h3>${title}</h3>${body}</div>`;
}
