import { findPreset, listPresets, presetText, readPreset } from '../../../engine/plan/presets.js';
import { EXIT, messageOf } from '../../../engine/util/errors.js';
import type { Args } from '../command.js';
import { print } from '../output/print.js';
import { labelled } from '../output/table.js';

export async function presets({ words: [name] }: Args): Promise<number> {
  if (name !== undefined) {
    print((await presetText(findPreset(name))).trimEnd());
    return EXIT.ok;
  }
  const rows = listPresets().map(async (file) => [
    file.name,
    await readPreset(file).then(({ description }) => description ?? '', messageOf),
  ]);
  print(labelled(await Promise.all(rows)));
  return EXIT.ok;
}
