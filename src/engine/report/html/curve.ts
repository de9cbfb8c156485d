import { describeLoad, levelOf } from '../../protocol/load.js';
import { loadVaries, nounOf, type Report, type StageFigures } from '../../protocol/report.js';
import { becauseIn } from '../../protocol/slo-words.js';
import { format } from './chart.js';
import { figure, type HtmlContent, section, sideBySide } from './markup.js';

const POINTS_SHOWN = 50;

export function curve(report: Report): HtmlContent {
  const measured = report.stages.filter(
    ({ latency_ms, throughput }) => latency_ms.count > 0 && throughput.samples_per_s !== null,
  );
  if (!loadVaries(report) || measured.length < 2) return null;
  const stages = byLevel(largest(measured, POINTS_SHOWN));
  const inTokens = stages.every(({ throughput }) => throughput.output_tokens_per_s);
  const rateName = inTokens ? 'output tokens/s' : `${nounOf(report)}s/s`;
  const chartOf = (title: string, key: 'latency_ms' | 'ttft_ms'): HtmlContent => {
    const series = (['p99', 'p50'] as const).map((at) => ({
      label: at,
      colour: at === 'p50' ? ('blue' as const) : ('amber' as const),
      points: stages.flatMap(({ stage, load, slo, throughput, [key]: { [at]: y } }) => {
        const x = inTokens ? throughput.output_tokens_per_s : throughput.samples_per_s;
        if (x === null || y === null) return [];
        const why = slo?.met === false ? `\nMissed the SLO${becauseIn(report, stage)}` : '';
        const tooltip = `Stage ${stage}, ${describeLoad(load)}\n${format(x)} ${rateName}\n${at} ${format(y, 'ms')}${why}`;
        return { x, y, tooltip, label: String(levelOf(load)?.value ?? stage), missed: slo?.met === false };
      }),
    }));
    const drawn = series.some(({ points }) => points.length > 1);
    return drawn && figure(title, { kind: 'curve', x: { unit: 'number', label: rateName }, y: { unit: 'ms' }, series });
  };
  const notes = [
    'Each point is a stage, marked with its load.',
    report.slo !== null && ' A hollow point missed the SLO.',
    measured.length > stages.length && ` Only the ${stages.length} largest of ${measured.length} stages are drawn.`,
  ];
  return section(
    'Throughput against latency',
    sideBySide([chartOf('Latency', 'latency_ms'), chartOf('TTFT', 'ttft_ms')]),
    notes,
  );
}

/** Sorts stages from the lightest load to the heaviest. A search runs them in another order. */
export function byLevel(stages: StageFigures[]): StageFigures[] {
  return stages.toSorted((a, b) => (levelOf(a.load)?.value ?? 0) - (levelOf(b.load)?.value ?? 0));
}

export function largest(stages: StageFigures[], count: number): StageFigures[] {
  const kept = new Set(stages.toSorted((a, b) => b.samples.completed - a.samples.completed).slice(0, count));
  return stages.filter((stage) => kept.has(stage));
}
