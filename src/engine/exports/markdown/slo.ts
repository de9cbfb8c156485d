import { isWholeStage } from '../../protocol/config-words.js';
import { loadVaries, nounOf, type Report } from '../../protocol/report.js';
import { unknownGateCause } from '../../protocol/report-words.js';
import { describeAttainment, describeMaxLoad, describeMisses, reportedCauses } from '../../protocol/slo-words.js';
import { formatExactShare, formatFixed, formatLatency } from '../../util/format.js';
import { code, list, prose } from '../../util/markdown.js';
import { metSlo } from '../common/stage-facts.js';

export function sloSection(report: Report): string {
  const { slo } = report;
  if (slo === null) return '';
  const share = slo.required_attainment;
  const required = share === null ? '' : ` for ${formatExactShare(share)} of ${nounOf(report)}s`;
  const bounds = slo.bounds.map((bound) => code(bound)).join(', ');
  return list([`**SLO:** ${bounds}${required}`, ...verdicts(report)]);
}

function verdicts(report: Report): string[] {
  const { slo, max_load, stages, best, throughput } = report;
  const noun = nounOf(report);
  if (max_load !== null) {
    const { label, text } = describeMaxLoad(report, max_load);
    return [`**${label}${best ? ' of the winner' : ''}:** ${prose(text)}`];
  }
  if (loadVaries(report)) {
    const missed = stages.filter((stage) => isWholeStage(stage) && metSlo(stage) === false);
    return describeMisses(missed, noun).map(prose);
  }
  const { goodput_per_s: goodput } = throughput;
  const within = describeAttainment(report) + (goodput === null ? '' : `; goodput ${formatFixed(goodput)} ${noun}s/s`);
  return [
    slo?.met
      ? `**Met:** ${prose(within)}`
      : `**Missed** ${prose(`because of ${reportedCauses(report, noun)}; ${within}`)}`,
    ...(slo?.gates ?? []).map(({ bound, met, value_ms }) => {
      const value = value_ms === null ? unknownGateCause(bound, report) : formatLatency(value_ms);
      return `**Gate:** ${code(bound)} ${met ? 'met' : '**missed**'}: ${value}`;
    }),
  ];
}
