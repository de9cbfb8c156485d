import { describeLoad, levelOf } from '../../protocol/load.js';
import { loadVaries, type Report } from '../../protocol/report.js';
import { format } from './format.js';
import { byLevel, largest } from './levels.js';
import { figure, type HtmlContent, section, sideBySide } from './markup.js';

const POINTS_SHOWN = 50;

export function curve(report: Report): HtmlContent {
  const measured = report.stages.filter(
    ({ latency_ms, throughput }) => latency_ms.count > 0 && throughput.samples_per_s !== null,
  );
  if (!loadVaries(report) || measured.length < 2) return null;
  const stages = byLevel(largest(measured, POINTS_SHOWN));
  const inTokens = stages.every(({ throughput }) => throughput.output_tokens_per_s);
  const rateName = inTokens ? 'output tokens/s' : 'samples/s';
  const chartOf = (title: string, key: 'latency_ms' | 'ttft_ms'): HtmlContent => {
    const series = (['p99', 'p50'] as const).map((at) => ({
      label: at,
      colour: at === 'p50' ? ('blue' as const) : ('amber' as const),
      points: stages.flatMap(({ stage, load, slo, throughput, [key]: { [at]: y } }) => {
        const x = inTokens ? throughput.output_tokens_per_s : throughput.samples_per_s;
        if (x === null || y === null) return [];
        const about = `Stage ${stage}, ${describeLoad(load)}\n${format(x)} ${rateName}\n${at} ${format(y, 'ms')}`;
        return { x, y, about, label: String(levelOf(load)?.value ?? stage), missed: slo?.met === false };
      }),
    }));
    const drawn = series.some(({ points }) => points.length > 1);
    return drawn && figure(title, { kind: 'curve', x: { unit: 'number', label: rateName }, y: { unit: 'ms' }, series });
  };
  const notes = [
    'Each point is a stage, marked with its load.',
    report.slo !== null && ' A hollow one missed the SLO.',
    measured.length > stages.length &&
      ` Of ${measured.length} stages, the ${stages.length} with the most samples are drawn.`,
  ];
  return section(
    'Throughput against latency',
    sideBySide([chartOf('Latency', 'latency_ms'), chartOf('TTFT', 'ttft_ms')]),
    notes,
  );
}
