import type { Settings } from '../../engine/plan/options.js';
import { findSecrets } from '../../engine/plan/secrets.js';
import { parseSettings } from '../../engine/plan/settings.js';
import { planOpenAi } from '../../engine/plan/target.js';
import { REDACTED } from '../../engine/secrets/redactor.js';
import { UsageError } from '../../engine/util/errors.js';
import { didYouMean } from '../../engine/util/suggest.js';
import { oneLine } from '../../engine/util/text.js';
import { configPath, type Saved } from './config-file.js';
import { say } from './output/print.js';
import { CONFIG_KEYS, isPreference, parsePreference } from './preferences.js';

/** Checks all that is saved, and returns the defaults for `run` among it. */
export function savedDefaults(saved: Saved): Settings {
  const file = configPath();
  const defaults: Settings = {};
  for (const [key, value] of Object.entries(saved)) {
    if (!CONFIG_KEYS.includes(key)) {
      const name = oneLine(key, 40);
      throw new UsageError(
        `${file} has an unknown key, "${name}".${didYouMean(key, CONFIG_KEYS)}\nFix it there, or remove it with benchtop config unset.`,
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

function holdsSecret(settings: Settings): boolean {
  const variables = [settings['api-key-env'] ?? [], (settings['header-env'] ?? []).map((each) => each.split('=')[1])];
  // What does not look like a variable's name may be the secret itself.
  if (variables.flat().some((name = '') => !/^[A-Z_][A-Z0-9_]*$/.test(name) && !(name in process.env))) return true;
  return JSON.stringify(findSecrets(settings, {}).settings).includes(REDACTED);
}
