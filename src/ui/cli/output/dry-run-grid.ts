import { leastTimeMs } from '../../../engine/load/least-time.js';
import type { GridPlan, Plan } from '../../../engine/protocol/plan.js';
import { formatClock, pluralize } from '../../../engine/util/format.js';
import { describeParams, rankTitle } from '../../../engine/wording/config.js';
import { launchKey } from '../../../engine/workers/config-command.js';

/** Lists a grid's configurations, and says how long they will take at least. */
export function gridLines(plan: Plan, { configs, rank }: GridPlan): string[] {
  const { workers } = plan;
  const keys = configs.map((config) => launchKey(workers, config));
  const starts = keys.map((key, index) => workers.command !== null && key !== keys[index - 1]);
  const names = configs.map(({ params }) => describeParams(params));
  const width = Math.max(...names.map(({ length }) => length));
  const lines = configs.map(({ gpus }, index) => {
    const onGpus = gpus.flat().length === 0 ? '' : `, on GPUs ${gpus.map((own) => `[${own.join(',')}]`).join(' ')}`;
    const action = starts[index] ? `starts ${pluralize(gpus.length, 'worker')}${onGpus}` : 'needs no restart';
    return `${String(index).padStart(String(configs.length - 1).length)}  ${names[index]?.padEnd(width)}  ${action}`;
  });
  const leastS = (configs.length * leastTimeMs(plan)) / 1000;
  const startCount = starts.filter(Boolean).length;
  const starting = startCount === 0 ? '' : `, plus ${pluralize(startCount, 'start')} of the workers`;
  return [
    ...lines,
    `They are ranked by ${rankTitle(rank, workers.gpus.flat().length > 0 ? 'GPU' : 'GPU or worker')}.`,
    leastS >= 1
      ? `They take at least ${formatClock(leastS)} of load${starting}.`
      : `Their time depends on the servers' speed${starting}. With --duration, the least time is shown here.`,
  ];
}
