import { OPTIONS } from '../../engine/plan/options.js';
import { UsageError } from '../../engine/util/errors.js';
import { read, toggle } from '../../engine/util/schemas.js';
import { oneLine } from '../../engine/util/text.js';
import { type Preferences, prefer } from '../terminal/theme.js';
import { configPath, readSaved, type Saved } from './config-file.js';

/** The first choice of each preference is its default. */
export const PREFERENCES: { [Name in keyof Preferences]-?: { choices: Preferences[Name][]; help: string } } = {
  colour: { choices: ['auto', 'on', 'off'], help: 'auto follows NO_COLOR' },
  ascii: { choices: ['auto', 'on', 'off'], help: 'auto follows the locale' },
  theme: { choices: ['auto', 'dark', 'light'], help: 'auto follows COLORFGBG' },
  bell: { choices: ['on', 'off'], help: 'sounds when the session ends or a worker dies' },
};

export const CONFIG_KEYS = [...Object.keys(PREFERENCES), ...Object.keys(OPTIONS)];

export function isPreference(key: string): key is keyof Preferences {
  return Object.hasOwn(PREFERENCES, key);
}

/** Parses a preference. `file` is where it was read, or `null` if it was just typed. */
export function parsePreference(key: keyof Preferences, value: unknown, file: string | null): string {
  const { choices } = PREFERENCES[key];
  const on = read(toggle, value);
  const word = on === undefined ? String(value).trim().toLowerCase() : on ? 'on' : 'off';
  if (choices.some((choice) => choice === word)) return word;
  const subject = file === null ? key : `In ${file}, "${key}"`;
  throw new UsageError(`${subject} takes one of ${choices.join(', ')}, not ${oneLine(JSON.stringify(value), 80)}.`);
}

/** Checks and returns the preferences among what is saved. */
export function savedPreferences(saved: Saved): Preferences {
  const entries = Object.entries(saved).flatMap(([key, value]) =>
    isPreference(key) ? [[key, parsePreference(key, value, configPath())]] : [],
  );
  return Object.fromEntries(entries);
}

/** Applies the saved preferences. An error is returned, not thrown, so that it stops nobody from ending a session. */
export async function applyPreferences(): Promise<string | null> {
  try {
    prefer(savedPreferences(await readSaved()));
    return null;
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}
