import { OPTIONS, type Settings } from '../../engine/protocol/options.js';
import { parseSettings } from '../../engine/protocol/settings.js';
import type { Args } from './command.js';
import { COMBINED_FLAGS } from './repeated-flags.js';

export function settingsFromFlags({ flags }: Args): Settings {
  const entries = Object.entries(flags).filter(([name]) => Object.hasOwn(OPTIONS, name));
  return parseSettings(
    Object.fromEntries(
      entries.map(([name, value]) => [name, COMBINED_FLAGS.includes(name) ? value : [value].flat().at(-1)]),
    ),
    null,
  );
}
