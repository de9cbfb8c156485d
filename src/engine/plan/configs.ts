import type { ConfigPlan, Params, Plan, TargetPlan } from '../protocol/plan.js';
import { UsageError } from '../util/errors.js';
import { checkCommand } from './check-command.js';
import type { PlannedGpus } from './gpus.js';
import { planModel } from './groups.js';
import { noEffectError } from './option-error.js';
import type { Settings } from './options.js';
import { withParams } from './server-grid.js';
import { planRank } from './slo-and-steps.js';
import { planWorkers } from './workers.js';

/** Plans and checks the workers and the model, for the session or for each of the configurations that `listed` has. */
export function planConfigs(
  settings: Settings,
  listed: Params[],
  target: TargetPlan,
  gpus: PlannedGpus,
): Pick<Plan, 'workers' | 'model' | 'grid'> {
  const planOne = (params: Params): Pick<Plan, 'workers' | 'model'> => {
    const own = listed.length > 0 ? withParams(settings, params) : settings;
    const workers = planWorkers(gpus.pool ? { ...own, 'gpus-per-worker': 1 } : own, gpus.ids, gpus.nodes);
    const model = planModel(own, target.kind);
    if (model === null && 'model' in params)
      throw new UsageError('--grid model cannot name a column.\nList the models themselves.');
    checkCommand({ workers, target, model }, own, params);
    return { workers, model };
  };
  const first = planOne(listed[0] ?? {});
  if (listed.length === 0 && settings.rank !== undefined) throw noEffectError('rank', 'grid');
  if (listed.length === 0) return first;
  const configs = listed.map((params): ConfigPlan => {
    const { workers, model } = planOne(params);
    return { params, model, gpus: workers.gpus, hosts: workers.hosts };
  });
  const [largest] = configs.toSorted(
    ({ gpus: a }, { gpus: b }) => b.length - a.length || b.flat().length - a.flat().length,
  );
  return {
    workers: { ...first.workers, gpus: largest?.gpus ?? [], hosts: largest?.hosts },
    model: configs.every(({ model }) => model === first.model) ? first.model : null,
    grid: { configs, rank: planRank(settings, target) },
  };
}

/** Returns the settings with which enough GPUs are chosen for every configuration. */
export function withMostGpus(settings: Settings, listed: Params[]): Settings {
  const counts = listed.flatMap((params) => withParams(settings, params)['gpus-per-worker'] ?? []);
  return counts.length === 0 ? settings : { ...settings, 'gpus-per-worker': Math.max(...counts) };
}
