import type { Settings } from '../../../engine/plan/options.js';
import { findPreset, isBuiltIn, readPreset } from '../../../engine/plan/presets.js';
import { mergeSettings, withCommand } from '../../../engine/plan/settings.js';
import type { Args } from '../command.js';
import { readSaved } from '../config-file.js';
import { say } from '../output/print.js';
import { isPreference, savedPreferences } from '../preferences.js';
import { settingsFromFlags } from '../run-flags.js';
import { startNew } from '../start.js';

export async function run(args: Args): Promise<number> {
  const flags = settingsFromFlags(args);
  const files = args.words.map(findPreset);
  const layers = await Promise.all(files.map((file) => readPreset(file, (message) => say(`Warning: ${message}`))));
  const commandFrom = files[layers.findLastIndex(({ command }) => command !== undefined)];
  const asked = withCommand(mergeSettings([...layers, flags]), args.rest, commandFrom && isBuiltIn(commandFrom));
  return startNew(await withSaved(asked), files[0]?.name ?? null, false);
}

/** Applying defaults needs the engine's own checks, so those are loaded only if a default is saved. */
async function withSaved(asked: Settings): Promise<Settings> {
  const saved = await readSaved();
  savedPreferences(saved);
  if (Object.keys(saved).every(isPreference)) return asked;
  const { savedDefaults } = await import('../config-defaults.js');
  const { withDefaults } = await import('../../../engine/plan/saved-defaults.js');
  const { settings, used } = withDefaults(savedDefaults(saved), asked);
  if (used.length > 0) say(`From benchtop config: ${used.map((name) => `--${name}`).join(', ')}`);
  return settings;
}
