import { describeLoad } from '../../protocol/load.js';
import {
  batchTokenRate,
  type FiguresWithSlo,
  loadVaries,
  nounOf,
  type Report,
  type StageFigures,
} from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import { formatFixed, formatShare, UNKNOWN } from '../../util/format.js';
import { formatCost, unitName } from '../../wording/config.js';
import { groupRows, groupTitle } from '../../wording/group.js';
import { latencyName, reportRate } from '../../wording/report.js';
import { reportedCauses, stageTimings } from '../../wording/slo.js';
import { verdict } from './answers.js';
import { format } from './chart.js';
import { configLabel, type Grid } from './grid.js';
import { type Column, type HtmlContent, html, moreInFile, section, table } from './markup.js';
import { timingTable } from './tables.js';

const ROWS_SHOWN = 100;
const GROUP_ROWS_SHOWN = 500;

export function stages(report: Report, grid: Grid | null): HtmlContent {
  if (report.stages.length < 2) return null;
  const shown = bestConfigFirst(report.stages, grid).slice(0, ROWS_SHOWN);
  const more = moreInFile(report.stages.length, ROWS_SHOWN, FILES.summary);
  const scrolling = (columns: Column<StageFigures>[]): HtmlContent =>
    html`<div class="scrolls">${table(shown, [['Stage', stageName, 'text'], ...columns], { headingOf: (stage) => configLabel(stage, grid) })}</div>${more}`;
  const hasTokenRates = shown.some(
    ({ efficiency: each }) => each?.output_tokens_per_s_per_gpu || each?.cost_per_million_tokens,
  );
  return [
    section(
      'Stages',
      scrolling([...partColumns(report), ['limited by', limitedBy, 'text']]),
      grid && 'The best configuration comes first.',
    ),
    hasTokenRates && section('Efficiency', scrolling(efficiencyColumns(shown))),
  ];
}

export function groups(report: Report, grid: Grid | null): HtmlContent {
  const rows = groupRows({ ...report, stages: bestConfigFirst(report.stages, grid) });
  return section('Groups', [
    table(
      rows.slice(0, GROUP_ROWS_SHOWN),
      [
        ['Stage', ({ stage }) => stageName(stage), 'text'],
        [groupTitle(report), ({ group }) => html`<bdi>${group}</bdi>`, 'text'],
        ...partColumns(report),
      ],
      { headingOf: ({ stage }) => configLabel(stage, grid) },
    ),
    moreInFile(rows.length, GROUP_ROWS_SHOWN, FILES.summary),
    !loadVaries(report) &&
      rows.map(
        (row) =>
          row.latency_ms.count > 0 &&
          html`<details><summary><span>All timings of</span><b><bdi>${row.group}</bdi></b></summary>${timingTable(report, row)}</details>\n`,
      ),
  ]);
}

/** In a grid, each stage's failures are listed apart, since their cause is often its configuration. */
export function failures(report: Report, grid: Grid | null): HtmlContent {
  const rows: (Report['errors'][number] & { stage?: StageFigures })[] = grid
    ? report.stages.flatMap((stage) => stage.errors.map((error) => ({ ...error, stage })))
    : report.errors;
  return section('Failures', [
    table(
      rows.slice(0, ROWS_SHOWN),
      [
        ['Stage', ({ stage }) => stageName(stage), 'text'],
        ['Kind', ({ kind }) => html`<code>${kind}</code>`, 'text'],
        ['count', ({ count }) => format(count)],
        ['example', ({ example }) => example, 'prose'],
      ],
      { headingOf: ({ stage }) => configLabel(stage, grid) },
    ),
    moreInFile(rows.length, ROWS_SHOWN, FILES.summary),
  ]);
}

function bestConfigFirst(all: StageFigures[], grid: Grid | null): StageFigures[] {
  const places = new Map<StageFigures['config'], number>(grid?.configs.map(({ config }, place) => [config, place]));
  return all.toSorted((a, b) => (places.get(a.config) ?? 0) - (places.get(b.config) ?? 0));
}

function stageName(figures: StageFigures | undefined): HtmlContent {
  if (figures === undefined) return UNKNOWN;
  const { stage, load, skipped, superseded } = figures;
  return html`<span class="dim">${stage}</span> ${describeLoad(load)}${skipped ? ', skipped' : superseded === true && ', superseded'}`;
}

function limitedBy({ bottleneck }: StageFigures): HtmlContent {
  return bottleneck
    ? html`<span title="${bottleneck.message}">${bottleneck.kind.replaceAll('_', ' ')}</span>`
    : UNKNOWN;
}

function efficiencyColumns(shown: StageFigures[]): Column<StageFigures>[] {
  const unit = unitName(shown.find(({ efficiency }) => efficiency)?.efficiency);
  return [
    [`${unit}s`, ({ efficiency }) => format(efficiency?.count)],
    ['tokens/s per user', ({ efficiency }) => formatFixed(efficiency?.output_tokens_per_s_per_user ?? null)],
    [`tokens/s per ${unit}`, ({ efficiency }) => formatFixed(efficiency?.output_tokens_per_s_per_gpu ?? null)],
    ['input tokens/s', ({ throughput }) => formatFixed(throughput.input_tokens_per_s ?? null)],
    ['output tokens/J', ({ energy }) => format(energy.output_tokens_per_j)],
    ['cost per 1M output tokens', ({ efficiency }) => formatCost(efficiency?.cost_per_million_output_tokens ?? null)],
    ['cost per 1M tokens', ({ efficiency }) => formatCost(efficiency?.cost_per_million_tokens ?? null)],
  ];
}

function partColumns(report: Report): Column<FiguresWithSlo>[] {
  const { unit, scaled } = reportRate(report);
  const timings = stageTimings(report).map(
    ({ title, figure, at }): Column<FiguresWithSlo> => [
      title.replace('latency', latencyName(report)),
      (part) => format(part[`${figure}_ms`][at], 'ms'),
    ],
  );
  return [
    ['done', ({ samples }) => format(samples.completed)],
    ['failed', ({ samples }) => (report.samples.failed > 0 ? format(samples.failed) : UNKNOWN)],
    [`${nounOf(report)}s/${unit}`, ({ throughput }) => format(scaled(throughput.samples_per_s))],
    ['tokens/s', ({ throughput }) => format(throughput.output_tokens_per_s)],
    ['inputs/s', ({ throughput }) => format(throughput.inputs_per_s ?? null)],
    ['input tokens/s', ({ throughput }) => format(batchTokenRate(throughput))],
    ...timings,
    ['cache hits', ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null)],
    ['goodput/s', ({ throughput }) => format(throughput.goodput_per_s)],
    [
      'SLO',
      ({ slo }) =>
        slo === null || slo.attainment === null ? UNKNOWN : [formatShare(slo.attainment), ' ', verdict(slo.met)],
    ],
    [
      'missed because of',
      (part) =>
        part.slo?.met === false && part.slo.attainment !== null ? reportedCauses(part, nounOf(report)) : UNKNOWN,
      'wraps',
    ],
  ];
}
