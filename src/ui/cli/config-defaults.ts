import { checkCombination, planLoad } from '../../engine/plan/load.js';
import { OPTIONS, type OptionName, type Settings } from '../../engine/plan/options.js';
import { findSecrets, REDACTED } from '../../engine/plan/secrets.js';
import { mergeSettings, parseSettings } from '../../engine/plan/settings.js';
import { planSlo, planSteps, withFirstStep } from '../../engine/plan/slo-and-steps.js';
import { planOpenAi } from '../../engine/plan/target.js';
import { checkTargetOptions, commandTexts, OWN_PLACEHOLDERS, targetKind } from '../../engine/plan/target-kind.js';
import { planWorkers } from '../../engine/plan/workers.js';
import { UsageError } from '../../engine/util/errors.js';
import { placeholdersIn, usesLine } from '../../engine/util/placeholders.js';
import { didYouMean } from '../../engine/util/suggest.js';
import { oneLine } from '../../engine/util/text.js';
import { configPath, type Saved } from './config-file.js';
import { say } from './output/print.js';
import { CONFIG_KEYS, isPreference, parsePreference } from './preferences.js';

const PACING = (Object.keys(OPTIONS) as OptionName[]).filter((name) =>
  ['Load', 'Length', 'Answers'].includes(OPTIONS[name].group),
);
const CREDENTIALS: OptionName[] = ['api-key-env', 'header', 'header-env'];

/** Checks all that is saved, and returns the defaults for `run` among it. */
export function savedDefaults(saved: Saved): Settings {
  const file = configPath();
  const defaults: Settings = {};
  for (const [key, value] of Object.entries(saved)) {
    if (!CONFIG_KEYS.includes(key)) {
      const name = oneLine(key, 40);
      throw new UsageError(
        `${file} has an unknown key, "${name}".${didYouMean(key, CONFIG_KEYS)}\nMend it there, or remove it with benchtop config unset.`,
      );
    }
    if (isPreference(key)) parsePreference(key, value, file);
    else Object.assign(defaults, parseDefault(key, value, file));
  }
  return defaults;
}

/** Checks one default. `file` is where it was read, or `null` if it was just typed. */
export function parseDefault(key: string, value: unknown, file: string | null): Settings {
  const settings = parseSettings({ [key]: value }, file);
  if (holdsSecret(settings)) {
    const step = "Export it in a variable, and save that variable's name with api-key-env, header-env or env.";
    if (file === null) throw new UsageError(`${key} seems to hold a secret, and none may be saved.\n${step}`);
    // An earlier version may have saved it without recognising it, and runs must go on working.
    say(`Warning: In ${file}, "${key}" seems to hold a secret.\n${step}`);
  }
  planOpenAi({ url: settings.url, header: settings.header }, {});
  return settings;
}

/** Lays what was asked for over the defaults that suit it. `used` names those. */
export function withDefaults(defaults: Settings, asked: Settings): { settings: Settings; used: OptionName[] } {
  const kept = { ...defaults };
  for (const name of foreignTo(asked, defaults)) delete kept[name];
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

function holdsSecret(settings: Settings): boolean {
  const variables = [settings['api-key-env'] ?? [], (settings['header-env'] ?? []).map((each) => each.split('=')[1])];
  // What does not look like a variable's name may be the secret itself.
  if (variables.flat().some((name = '') => !/^[A-Z_][A-Z0-9_]*$/.test(name) && !(name in process.env))) return true;
  return JSON.stringify(findSecrets(settings, {}).settings).includes(REDACTED);
}

/** The defaults that would be accepted, and yet turn the run into another one. */
function foreignTo(asked: Settings, defaults: Settings): OptionName[] {
  const texts = commandTexts(asked);
  const names = placeholdersIn(texts);
  const own = Object.values(OWN_PLACEHOLDERS).flat();
  const takesRows = usesLine(texts) || names.some((name) => !own.includes(name));
  const savedServer = defaults.url !== undefined && !asked.command && !asked.url;
  const found = targetKind(asked);
  const kind = found === 'socket' && defaults.target === 'torchserve' ? (asked.target ?? 'torchserve') : found;
  const takesModel = savedServer || kind === 'torchserve' || names.includes('model');
  const foreign: [boolean, OptionName[]][] = [
    [kind !== 'torchserve', ['target']],
    // A key is meant for the server that it was saved with.
    [defaults.url !== undefined && !savedServer, ['url', ...CREDENTIALS]],
    [defaults.model !== undefined && (!takesModel || asked.model !== undefined), ['model', 'tokenizer']],
    // What suits a benchmark would run a training script a hundred times, or crowd a GPU with jobs.
    [kind === 'command' && !savedServer, PACING],
    [kind === 'command' && !savedServer && !takesRows, ['dataset']],
    [defaults.dataset !== undefined && asked.dataset !== undefined, ['column']],
    [asked.burst === true && !asked.concurrency, ['duration', 'min-duration']],
  ];
  return foreign.flatMap(([applies, options]) => (applies ? options : []));
}

/** The flags that the engine would complain of. Its own checks are asked, so that no rule stands twice. */
function refusedIn(settings: Settings): OptionName[] {
  const { gpus, workers, 'gpus-per-worker': each, 'share-gpus': share } = settings;
  const kind = targetKind(settings);
  const flagsNamedBy = (check: () => void): OptionName[] => {
    try {
      check();
      return [];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return [...error.message.matchAll(/--([a-z-]+)/g)].map(([, name]) => name as OptionName);
    }
  };
  const dealt = { gpus, workers, 'gpus-per-worker': each, 'share-gpus': share };
  return [
    ...flagsNamedBy(() => checkTargetOptions(settings, kind)),
    ...flagsNamedBy(() => checkCombination(withFirstStep(settings, planSteps(settings)))),
    ...flagsNamedBy(() => planSlo(settings, kind)),
    ...flagsNamedBy(() => {
      const planned = planWorkers(dealt, Array.isArray(gpus) ? gpus : null);
      planLoad(settings, kind, planned.gpus.length, false);
      // On a shared box, failing is better than running on GPUs that the user has ruled out.
    }).filter((name) => name !== 'gpus'),
  ];
}
