import type { RankMetric } from '../protocol/figure-keys.js';
import type { Best, ConfigPoint } from '../protocol/report.js';
import { formatNumber, pluralize } from '../util/format.js';
import { describeParams, describeResult, inRankOrder, isLengthParam, workloadOf } from './config.js';

const WORKLOADS_NAMED = 8;

/** Returns the sentence that names a grid's winner, followed by those that qualify it. */
export function describeBest(best: Best, configs: readonly ConfigPoint[], metric: RankMetric): string[] {
  const [winner, second] = [best.config, best.runner_up].map((wanted) =>
    configs.find(({ config }) => config === wanted),
  );
  if (!winner?.result) return [];
  const { stage, met } = winner.result;
  const named = `${describeParams(winner.params)} (configuration ${winner.config}): ${describeResult(winner.result, metric)}, in stage ${stage}.`;
  const waiting = configs.some(({ outcome }) => outcome === 'unfinished' || outcome === 'not_started');
  return [
    met === false ? `No configuration met the SLO. The first in the ranking is ${named}` : named,
    met === false ? 'Lower the load, or loosen the SLO.' : second && describeLead(best, second),
    describeWorkers(winner),
    waiting && 'Some configurations have not run to their end. Run them with benchtop continue.',
    ...describeWorkloads(configs, winner),
  ].filter((sentence) => typeof sentence === 'string');
}

function describeLead({ lead, clear, across_runs }: Best, { params, result }: ConfigPoint): string {
  const name = describeParams(params);
  const fault = result?.met === false ? 'missed the SLO' : result?.error_rate ? 'had failed requests' : 'is far behind';
  if (lead === null) return `The runner-up, ${name}, ${fault}.`;
  const share = `${formatNumber(Math.round(1000 * lead) / 10)}%`;
  if (clear) return `It is ${share} ahead of the runner-up, ${name}.`;
  const advice = across_runs
    ? 'A continue lies between the two, and the machine may have changed meanwhile. Run both in one grid.'
    : 'Run longer or at a higher load to tell them apart.';
  return `It is not clearly ahead of the runner-up, ${name}: a lead of ${share} may be noise. ${advice}`;
}

/** The command line is that of one worker, and does not show how many there were. */
function describeWorkers({ gpus }: ConfigPoint): string | null {
  const each = gpus[0]?.length ?? 0;
  const onGpus = each === 0 ? '' : ` with ${pluralize(each, 'GPU')}${gpus.length > 1 ? ' each' : ''}`;
  return gpus.length > 1 || each > 0 ? `It ran ${pluralize(gpus.length, 'worker')}${onGpus}.` : null;
}

/** Less work is always done faster, so each other workload gets a winner of its own. */
function describeWorkloads(configs: readonly ConfigPoint[], winner: ConfigPoint): string[] {
  const lengths = Object.keys(winner.params).filter(
    (name) => isLengthParam(name) && configs.some(({ params }) => params[name] !== winner.params[name]),
  );
  if (lengths.length === 0) return [];
  const firsts = new Map([[workloadOf(winner), winner]]);
  for (const each of inRankOrder(configs))
    if (each.rank !== null && !firsts.has(workloadOf(each))) firsts.set(workloadOf(each), each);
  const others = [...firsts].slice(1, WORKLOADS_NAMED).flatMap(([workload, { params, config }]) => {
    const server = describeParams(Object.fromEntries(Object.entries(params).filter(([name]) => !isLengthParam(name))));
    return server === '' ? [] : `For ${workload}, the best is ${server} (configuration ${config}).`;
  });
  return [`The configurations differ in ${lengths.join(' and ')}, so they did not all do the same work.`, ...others];
}
