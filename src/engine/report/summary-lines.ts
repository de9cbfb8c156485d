// The terminal's summary and the Markdown export share these texts.
import { batchTokenRate, type JobPreview, nounOf, type Report, runsJobs } from '../protocol/report.js';
import { tryReadManifest } from '../store/manifest.js';
import { formatFixed, formatInteger } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { reportRate } from '../wording/report.js';

const NODES_NAMED = 16;

/** "98 of 100 completed, 2 failed, 1 retry". */
export function describeCounts(report: Report): string {
  const { issued, completed, failed, cancelled, retries } = report.samples;
  const all = issued + (runsJobs(report) ? (report.not_started ?? 0) : 0);
  const others = {
    failed,
    cancelled: cancelled || null,
    'not started': report.not_started || null,
    [retries === 1 ? 'retry' : 'retries']: retries || null,
  };
  return `${formatInteger(completed)} of ${formatInteger(all)} completed, ${withUnits(others, formatInteger)}`;
}

/** "39.8 requests/s, 5,094 output tokens/s". It is empty if no rate is known. */
export function describeThroughput(report: Report): string {
  const { samples_per_s, inputs_per_s, output_tokens_per_s } = report.throughput;
  const { unit, scaled } = reportRate(report);
  return withUnits({
    [`${nounOf(report)}s/${unit}`]: scaled(samples_per_s),
    'inputs/s': inputs_per_s,
    'input tokens/s': batchTokenRate(report.throughput),
    'output tokens/s': output_tokens_per_s,
  });
}

/** "12 in, 34 out". Unknown values are left out. */
export function withUnits(values: Record<string, number | null | undefined>, format = formatFixed): string {
  return Object.entries(values)
    .flatMap(([unit, value]) => (typeof value === 'number' ? `${format(value)} ${unit}` : []))
    .join(', ');
}

/**
 * Names a session's nodes, as in "n1, n2 (lost)", and is empty for one machine. The manifest has the nodes of the last
 * run. Those of a run before a `continue` are known only by their GPUs.
 */
export function describeNodes({ gpus }: Report, folder: string): string {
  const last = tryReadManifest(folder)?.snapshot.hosts ?? [];
  const lost = last.flatMap(({ host, state }) => (state === 'lost' ? host : []));
  const names = [...new Set([...last, ...gpus].flatMap(({ host }) => host ?? []))];
  const named = names.slice(0, NODES_NAMED).map((name) => oneLine(name) + (lost.includes(name) ? ' (lost)' : ''));
  const more = names.length - named.length;
  return named.join(', ') + (more > 0 ? ` and ${formatInteger(more)} more` : '');
}

/** Says which jobs a preview has, unless it has them all. `quote` marks the name of the user's metric. */
export function describePreview({ total, metrics, first }: JobPreview, quote: (name: string) => string): string {
  if (total <= first.length) return '';
  const which = metrics[0] ? `the ${first.length} with the lowest ${quote(metrics[0])}` : `the first ${first.length}`;
  return `Of ${formatInteger(total)} jobs, these are ${which}.`;
}
