import { describeCache } from '../../protocol/cache-words.js';
import { unitName } from '../../protocol/config-words.js';
import { batchTokenRate, loadVaries, nounOf, type Report, runsJobs } from '../../protocol/report.js';
import { describeConversations, efficiencyLines, reportRate, TOKEN_SOURCES } from '../../protocol/report-words.js';
import { describeTimestamps } from '../../protocol/timestamp-words.js';
import { formatClock, formatFixed, formatInteger, formatNumber, pluralize } from '../../util/format.js';
import { code, list } from '../../util/markdown.js';
import { capitalized } from '../../util/text.js';

/** Rates over several loads would describe none of them, so those are left to the table of stages. */
export function totals(report: Report): string {
  const { tokens, duration_s, paused_s, energy } = report;
  const steady = !loadVaries(report);
  const efficiency = report.efficiency ?? report.stages.at(-1)?.efficiency;
  const price = efficiency?.gpu_price ?? null;
  const time = (seconds: number): string => (seconds < 60 ? `${formatFixed(seconds)} s` : formatClock(seconds));
  const counted = known({ in: tokens.input, out: tokens.output }, formatInteger);
  const rows: Record<string, string | null | false | undefined> = {
    [`${capitalized(nounOf(report))}s`]: counts(report),
    Conversations: describeConversations(report),
    Duration: `${time(duration_s)}${paused_s > 0 ? `, not counting ${time(paused_s)} paused` : ''}`,
    Throughput: steady && throughput(report),
    ...(steady && Object.fromEntries(efficiencyLines({ ...report, efficiency }))),
    'GPU price': !steady && price !== null && `${formatNumber(price)} per ${unitName(efficiency)}-hour`,
    Tokens: tokens.source && counted && `${counted} (${TOKEN_SOURCES[tokens.source]})`,
    'Prefix cache': describeCache(tokens),
    Timestamps: describeTimestamps(report),
    GPUs: gpuNames(report),
    'GPU energy': known({ J: energy.joules, 'output tokens/J': steady ? energy.output_tokens_per_j : null }),
  };
  return list(Object.entries(rows).flatMap(([label, text]) => (text ? `**${label}:** ${text}` : [])));
}

function counts(report: Report): string {
  const { issued, completed, failed, cancelled, retries } = report.samples;
  const all = issued + (runsJobs(report) ? (report.not_started ?? 0) : 0);
  const others = {
    failed,
    cancelled: cancelled || null,
    'not started': report.not_started || null,
    [retries === 1 ? 'retry' : 'retries']: retries || null,
  };
  return `${formatInteger(completed)} of ${formatInteger(all)} completed, ${known(others, formatInteger)}`;
}

function throughput(report: Report): string {
  const { samples_per_s, inputs_per_s, output_tokens_per_s } = report.throughput;
  const { unit, scaled } = reportRate(report);
  return known({
    [`${nounOf(report)}s/${unit}`]: scaled(samples_per_s),
    'inputs/s': inputs_per_s,
    'input tokens/s': batchTokenRate(report.throughput),
    'output tokens/s': output_tokens_per_s,
  });
}

/** Counts and names the GPUs that the workers used. */
function gpuNames({ gpus }: Report): string | null {
  const used = gpus.filter(({ workers }) => workers.length > 0);
  const names = [...new Set(used.flatMap(({ name }) => name ?? []))].map((name) => code(name));
  const nodes = new Set(used.flatMap(({ host }) => host ?? [])).size;
  const counted = [used.length, names.join(', ')].filter(Boolean).join(' × ');
  return used.length === 0 ? null : `${counted}${nodes > 0 ? ` on ${pluralize(nodes, 'node')}` : ''}`;
}

/** "12 in, 34 out". Unknown values are left out. */
function known(values: Record<string, number | null | undefined>, format = formatFixed): string {
  return Object.entries(values)
    .flatMap(([unit, value]) => (typeof value === 'number' ? `${format(value)} ${unit}` : []))
    .join(', ');
}
