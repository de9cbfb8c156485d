import { describeLoad } from '../../protocol/load.js';
import { type Figures, loadVaries, nounOf, type Report, type Usage } from '../../protocol/report.js';
import { pluralize, UNKNOWN } from '../../util/format.js';
import { capitalized } from '../../util/text.js';
import { formatCost, unitName } from '../../wording/config.js';
import { latencyName, reportRate } from '../../wording/report.js';
import { format } from './chart.js';
import { type HtmlContent, html } from './markup.js';

type Measured = Figures & Usage;

interface Headline {
  name: string;
  valueIn: (measured: Measured) => number | null | undefined;
  note?: string;
  isCost?: boolean;
}

/** Shows the rates, costs and timings of a session at one load, or of one stage. */
export function tilesOf(report: Report, measured: Measured): HtmlContent {
  const timing = (name: string, { p50, p99 }: Figures['ttft_ms']): HtmlContent =>
    tile(`${name} p50`, format(p50, 'ms'), `p99 ${format(p99, 'ms')}`);
  return [
    headlines(report, measured).map((each) => tile(each.name, textOf(each, measured), each.note ?? null)),
    timing('TTFT', measured.ttft_ms),
    timing('TPOT', measured.tpot_ms),
    timing(capitalized(latencyName(report)), measured.latency_ms),
  ];
}

/** A mean over several loads describes none of them, so then each tile shows its best stage. */
export function sessionTiles(report: Report): HtmlContent {
  if (!loadVaries(report)) return tilesOf(report, report);
  return headlines(report, report).map((headline) => {
    const { name, valueIn, isCost } = headline;
    const [best] = report.stages
      .filter((stage) => !stage.superseded && typeof valueIn(stage) === 'number')
      .sort((a, b) => (isCost ? 1 : -1) * ((valueIn(a) ?? 0) - (valueIn(b) ?? 0)));
    if (best === undefined) return null;
    const note = `at ${describeLoad(best.load)}${best.slo?.met === false ? ', outside the SLO' : ''}`;
    return tile(
      `${isCost ? 'Lowest' : 'Best'} ${name.replace(/^./, (first) => first.toLowerCase())}`,
      textOf(headline, best),
      note,
    );
  });
}

export function tile(name: string, value: string, note: string | null): HtmlContent {
  return value !== UNKNOWN && html`<div class="tile"><span>${name}</span><b>${value}</b><span>${note}</span></div>`;
}

function headlines(report: Report, { efficiency, throughput }: Measured): Headline[] {
  const { unit, scaled } = reportRate(report);
  const hardware = efficiency ? pluralize(efficiency.count, unitName(efficiency)) : '';
  return [
    { name: `${capitalized(nounOf(report))}s/${unit}`, valueIn: (each) => scaled(each.throughput.samples_per_s) },
    { name: 'Goodput/s', valueIn: (each) => each.throughput.goodput_per_s },
    { name: 'Inputs/s', valueIn: (each) => each.throughput.inputs_per_s || null },
    { name: 'Output tokens/s', valueIn: (each) => each.throughput.output_tokens_per_s },
    { name: 'Input tokens/s', valueIn: (each) => each.throughput.input_tokens_per_s },
    {
      name: 'Tokens/s per user',
      valueIn: (each) => each.efficiency?.output_tokens_per_s_per_user,
      note: 'output, 1 / TPOT p50',
    },
    {
      name: `Tokens/s per ${unitName(efficiency)}`,
      valueIn: (each) => each.efficiency?.output_tokens_per_s_per_gpu,
      note: `output, over ${hardware}`,
    },
    {
      name: 'Cost/1M output tokens',
      valueIn: (each) => each.efficiency?.cost_per_million_output_tokens,
      note: `${hardware} at ${efficiency?.gpu_price} an hour`,
      isCost: true,
    },
    {
      name: 'Cost/1M tokens',
      valueIn: (each) => each.efficiency?.cost_per_million_tokens,
      note: throughput.inputs_per_s ? `${hardware} at ${efficiency?.gpu_price} an hour` : 'input and output together',
      isCost: true,
    },
  ];
}

function textOf({ valueIn, isCost }: Headline, measured: Measured): string {
  return (isCost ? formatCost : format)(valueIn(measured) ?? null);
}
