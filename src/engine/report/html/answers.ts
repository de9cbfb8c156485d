import { loadVaries, type MaxLoad, nounOf, type Report } from '../../protocol/report.js';
import { formatShare, pluralize } from '../../util/format.js';
import { capitalized } from '../../util/text.js';
import { unknownGateCause } from '../../wording/report.js';
import {
  describeAttainment,
  describeMaxLoad,
  describeMisses,
  describeSearchedLoad,
  reportedCauses,
} from '../../wording/slo.js';
import { describeBest } from '../../wording/winner.js';
import { format } from './chart.js';
import type { Grid, ShownConfig } from './grid.js';
import { badge, callout, type HtmlContent, html } from './markup.js';

/** The conclusions with which the page opens. In a grid, those after the first are about the winner. */
export function answers(whole: Report, grid: Grid | null): HtmlContent {
  if (grid && !grid.winner)
    return callout('bad', 'No winner', html`<p>No configuration completed with a result to rank.</p>`);
  const report = grid?.winner ? winnersReport(whole, grid.winner) : whole;
  const { max_load, bottleneck } = report;
  const found = [
    max_load === null ? sloAnswer(report, grid !== null) : maxLoadAnswer(report, max_load),
    bottleneck &&
      callout(
        'plain',
        bottleneck.kind ? `What limited the ${grid ? 'winner' : 'throughput'}` : `The ${grid ? "winner's " : ''}knee`,
        html`<p>${bottleneck.message}</p>`,
      ),
  ];
  return [grid && winnerAnswer(whole, grid), found.some(Boolean) && html`<div class="answers">${found}</div>`];
}

export function verdict(met: boolean): HtmlContent {
  return met ? badge('met', 'good') : badge('missed', 'bad');
}

/** Narrows a grid's report to its winner. The report's own SLO and bottleneck are already the winner's. */
function winnersReport(whole: Report, { rankedStage, stages }: ShownConfig): Report {
  return { ...whole, ...rankedStage, slo: whole.slo, bottleneck: whole.bottleneck, stages };
}

function winnerAnswer({ best }: Report, { winner, configs, metric }: Grid): HtmlContent {
  if (!best || !winner) return null;
  const style = winner.result?.met === false ? 'bad' : best.clear === false ? 'warn' : 'good';
  const [first, ...others] = describeBest(best, configs, metric);
  return callout(style, 'Best configuration', [
    html`<p><b>${first ?? null}</b></p><p>${others.join(' ')}</p>`,
    winner.command !== null && html`<pre class="command">${winner.command}</pre>`,
  ]);
}

function sloAnswer(report: Report, ofWinner: boolean): HtmlContent {
  const { slo, stages } = report;
  if (slo === null) return null;
  if (slo.attainment === null)
    return callout('plain', 'SLO not judged', [bounds(report), html`<p>No ${nounOf(report)} could be judged.</p>`]);
  const by = ofWinner ? ' by the winner' : '';
  if (loadVaries(report)) {
    const judged = stages.filter((stage) => stage.slo !== null && stage.slo.attainment !== null);
    const missed = judged.filter((stage) => !stage.slo?.met);
    const title = `SLO met${by} in ${judged.length - missed.length} of ${pluralize(judged.length, 'stage')}`;
    const where = describeMisses(missed, nounOf(report)).map((sentence) => html`<p>${sentence}</p>`);
    return callout(missed.length === 0 ? 'good' : slo.passed ? 'warn' : 'bad', title, [bounds(report), where]);
  }
  const gates = slo.gates.map(
    ({ bound, value_ms, met }) =>
      html`<p>Gate <code>${bound}</code> ${verdict(met)} ${value_ms === null ? unknownGateCause(bound, report) : format(value_ms, 'ms')}</p>`,
  );
  const within = html`<p>${describeAttainment(report)}.</p>`;
  const why = !slo.met && html`<p>It was missed because of ${reportedCauses(report, nounOf(report))}.</p>`;
  return callout(slo.met ? 'good' : 'bad', `SLO ${slo.met ? 'met' : 'missed'}${by}`, [
    bounds(report),
    why,
    within,
    gates,
  ]);
}

function maxLoadAnswer(report: Report, found: MaxLoad): HtmlContent {
  const { knob, value, complete } = found;
  const at = (level: number): string => describeSearchedLoad(report, knob, level);
  const title = value === null ? 'No load was found that meets the SLO' : `Highest load within the SLO: ${at(value)}`;
  const style = !complete ? 'warn' : value === null ? 'bad' : 'good';
  return callout(style, title, [bounds(report), html`<p>${capitalized(describeMaxLoad(report, found).text)}.</p>`]);
}

function bounds(report: Report): HtmlContent {
  const { slo } = report;
  const share =
    slo && slo.required_attainment !== null && ` for ${formatShare(slo.required_attainment)} of ${nounOf(report)}s`;
  return slo && html`<p><code>${slo.bounds.join(', ')}</code>${share}</p>`;
}
