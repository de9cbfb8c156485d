import { plansTimes } from '../metrics/slo.js';
import { loadVaries, nounOf, type Report, type SloFigures } from '../protocol/report.js';
import { formatExactShare, formatFixed, formatLatency } from '../util/format.js';
import { unknownGateCause } from '../wording/report.js';
import { describeAttainment, describeMaxLoad, describeMisses, metSlo, reportedCauses } from '../wording/slo.js';

type Line = [label: string, text: string];

/** Returns the SLO and its verdict, for the terminal's summary and the Markdown export. */
export function sloLines(report: Report): Line[] {
  const { slo } = report;
  if (slo === null) return [];
  const share = slo.required_attainment;
  const required = share === null ? '' : ` for ${formatExactShare(share)} of ${nounOf(report)}s`;
  const notRun = report.levels_not_run;
  const stopped: Line[] = notRun
    ? [['Stopped', `at the first miss, so the sweep did not run ${notRun.join(', ')}`]]
    : [];
  return [['SLO', slo.bounds.join(', ') + required], ...verdictLines(report, slo), ...stopped];
}

function verdictLines(report: Report, slo: NonNullable<Report['slo']>): Line[] {
  const { max_load, stages, throughput, configs = [] } = report;
  const noun = nounOf(report);
  if (max_load !== null) {
    const { label, text } = describeMaxLoad(report, max_load);
    return [[label, configs.length > 0 ? `for the first in the ranking, ${text}` : text]];
  }
  // The tables of a grid, and of a sweep that has passed, say which stages met the SLO.
  if (configs.length > 0 || (loadVaries(report) && slo.passed)) return [];
  const missedIn = stages.filter((stage) => metSlo(stage) === false);
  if (loadVaries(report)) return [['MISSED', describeMisses(missedIn, noun).join(' ')]];
  const goodput =
    throughput.goodput_per_s === null ? '' : `; goodput ${formatFixed(throughput.goodput_per_s)} ${noun}s/s`;
  const clock = stages.some(({ load }) => plansTimes(load)) ? ', counting their schedule lag' : '';
  const within = `${describeAttainment(report)}${clock}${goodput}`;
  return [
    slo.met ? ['Met', within] : ['MISSED', `because of ${reportedCauses(report, noun)}; ${within}`],
    ...slo.gates.map((gate) => gateLine(gate, report)),
  ];
}

function gateLine({ bound, value_ms, met }: SloFigures['gates'][number], report: Report): Line {
  const value = value_ms === null ? unknownGateCause(bound, report) : formatLatency(value_ms);
  return ['Gate', `${bound} ${met ? 'met' : 'MISSED'}: ${value}`];
}
