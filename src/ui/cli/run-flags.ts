import { OPTIONS, REPEATABLE, type Settings } from '../../engine/plan/options.js';
import { parseSettings } from '../../engine/plan/settings.js';
import type { Args } from './command.js';

export function settingsFromFlags({ flags }: Args): Settings {
  const entries = Object.entries(flags).filter(([name]) => Object.hasOwn(OPTIONS, name));
  return parseSettings(
    Object.fromEntries(
      entries.map(([name, value]) => [name, REPEATABLE.includes(name) ? value : [value].flat().at(-1)]),
    ),
    null,
  );
}
