import { UsageError } from '../util/errors.js';
import { placeholdersIn, usesLine } from '../util/placeholders.js';
import { checkJobList } from './job-options.js';
import { checkCombination, planLoad } from './load.js';
import { OptionError } from './option-error.js';
import { OPTIONS, type OptionName, type Settings } from './options.js';
import { mergeSettings } from './settings.js';
import { planSlo, planSteps, withFirstStep } from './slo-and-steps.js';
import { checkTargetOptions, commandTexts, targetKind, usesColumns } from './target-kind.js';
import { planWorkers } from './workers.js';

const PACING = (Object.keys(OPTIONS) as OptionName[]).filter((name) =>
  ['Load', 'Length', 'Sweeps and SLOs'].includes(OPTIONS[name].group),
);
const CREDENTIALS: OptionName[] = ['api-key-env', 'header', 'header-env'];

/** Adds the saved defaults that suit a run to its settings. `used` names the defaults that were added. */
export function withDefaults(defaults: Settings, asked: Settings): { settings: Settings; used: OptionName[] } {
  const kept = { ...defaults };
  for (const name of unrelatedTo(asked, defaults)) delete kept[name];
  for (;;) {
    const settings = mergeSettings([kept, asked]);
    const used = (Object.keys(kept) as OptionName[]).filter(
      (name) => name in settings && (!(name in asked) || settings[name] !== asked[name]),
    );
    const unsuited = refusedIn(settings).find((name) => used.includes(name));
    if (unsuited === undefined) return { settings, used };
    delete kept[unsuited];
  }
}

/** Lists the defaults that planning would accept, but that would change what the run means. */
function unrelatedTo(asked: Settings, defaults: Settings): OptionName[] {
  const texts = commandTexts(asked);
  const takesRows = usesLine(texts) || usesColumns(asked);
  const savedServer = defaults.url !== undefined && !asked.command && !asked.commands && !asked.url;
  const found = targetKind(asked);
  const kind = found === 'socket' && defaults.target === 'torchserve' ? (asked.target ?? 'torchserve') : found;
  const takesModel = savedServer || kind === 'torchserve' || placeholdersIn(texts).includes('model');
  const unrelated: [boolean, OptionName[]][] = [
    [kind !== 'torchserve', ['target']],
    // A key is meant for the server that it was saved with.
    [defaults.url !== undefined && !savedServer, ['url', 'metrics-url', ...CREDENTIALS]],
    [defaults.model !== undefined && (!takesModel || asked.model !== undefined), ['model', 'tokenizer']],
    // What suits a benchmark would run a training script a hundred times, or crowd a GPU with jobs.
    [kind === 'command' && !savedServer, PACING],
    [kind === 'command' && !savedServer && !takesRows, ['dataset']],
    [defaults.dataset !== undefined && asked.dataset !== undefined, ['column', 'encoding']],
    [!asked.grid, ['rank']],
    [asked.burst === true && !asked.concurrency, ['duration', 'min-duration']],
  ];
  return unrelated.flatMap(([applies, options]) => (applies ? options : []));
}

/** Lists the options that planning would refuse. It runs the real checks, so that no rule is written twice. */
function refusedIn(settings: Settings): OptionName[] {
  const { gpus, workers, 'gpus-per-worker': each, 'share-gpus': share } = settings;
  const kind = targetKind(settings);
  const placement = { gpus, workers, 'gpus-per-worker': each, 'share-gpus': share };
  return [
    ...refusedBy(() => checkTargetOptions(settings, kind)),
    ...refusedBy(() => checkJobList(settings, kind)),
    ...refusedBy(() => checkCombination(withFirstStep(settings, planSteps(settings)))),
    ...refusedBy(() => planSlo(settings, kind)),
    ...refusedBy(() => {
      const planned = planWorkers(placement, Array.isArray(gpus) ? gpus : null);
      planLoad(settings, kind, planned.gpus.length, false);
      // On a shared box, failing is better than running on GPUs that the user has ruled out.
    }).filter((name) => name !== 'gpus'),
  ];
}

function refusedBy(check: () => void): OptionName[] {
  try {
    check();
    return [];
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return error instanceof OptionError ? error.options : [];
  }
}
