import { loadVaries, nounOf, type Report } from '../../protocol/report.js';
import { describeCounts, describeNodes, describeThroughput, withUnits } from '../../report/summary-lines.js';
import { formatClock, formatFixed, formatInteger, formatNumber, pluralize } from '../../util/format.js';
import { code, list } from '../../util/markdown.js';
import { capitalized } from '../../util/text.js';
import { describeCache } from '../../wording/cache.js';
import { unitName } from '../../wording/config.js';
import { describeConversations, efficiencyLines, TOKEN_SOURCES } from '../../wording/report.js';
import { describeTimestamps } from '../../wording/timestamp.js';

const NODES_LENGTH = 2000;

/** Rates over several loads would describe none of them, so those are left to the table of stages. */
export function totals(report: Report, folder: string): string {
  const { tokens, duration_s, paused_s, energy } = report;
  const steady = !loadVaries(report);
  const efficiency = report.efficiency ?? report.stages.at(-1)?.efficiency;
  const price = efficiency?.gpu_price ?? null;
  const time = (seconds: number): string => (seconds < 60 ? `${formatFixed(seconds)} s` : formatClock(seconds));
  const nodes = describeNodes(report, folder);
  const counted = withUnits({ in: tokens.input, out: tokens.output }, formatInteger);
  const rows: Record<string, string | null | false | undefined> = {
    [`${capitalized(nounOf(report))}s`]: describeCounts(report),
    Conversations: describeConversations(report),
    Duration: `${time(duration_s)}${paused_s > 0 ? `, not counting ${time(paused_s)} paused` : ''}`,
    Throughput: steady && describeThroughput(report),
    ...(steady && Object.fromEntries(efficiencyLines({ ...report, efficiency }))),
    'GPU price': !steady && price !== null && `${formatNumber(price)} per ${unitName(efficiency)}-hour`,
    Tokens: tokens.source && counted && `${counted} (${TOKEN_SOURCES[tokens.source]})`,
    'Prefix cache': describeCache(tokens),
    Timestamps: describeTimestamps(report),
    Nodes: nodes && code(nodes, NODES_LENGTH),
    GPUs: gpuNames(report),
    'GPU energy': withUnits({ J: energy.joules, 'output tokens/J': steady ? energy.output_tokens_per_j : null }),
  };
  return list(Object.entries(rows).flatMap(([label, text]) => (text ? `**${label}:** ${text}` : [])));
}

/** Counts and names the GPUs that the workers used. */
function gpuNames({ gpus }: Report): string | null {
  const used = gpus.filter(({ workers }) => workers.length > 0);
  const names = [...new Set(used.flatMap(({ name }) => name ?? []))].map((name) => code(name));
  const nodes = new Set(used.flatMap(({ host }) => host ?? [])).size;
  const counted = [used.length, names.join(', ')].filter(Boolean).join(' × ');
  return used.length === 0 ? null : `${counted}${nodes > 0 ? ` on ${pluralize(nodes, 'node')}` : ''}`;
}
