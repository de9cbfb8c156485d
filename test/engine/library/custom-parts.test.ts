import { expect, test } from 'vitest';
import { ownParts } from '../../../src/engine/library/custom-parts.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';

test.each([
  ['rate', 5],
  ['sweep', 'rate=1,2'],
  ['find-max', 'rate=1..9'],
  ['ramp', 'rate=1..9'],
])("a program's scheduler does not go together with the flag %s", (flag, value) => {
  const settings = parseSettings({ [flag]: value }, null);
  expect(() => ownParts({ scheduler: [0, 1] }, settings, () => undefined)).toThrow(`"${flag}" does not go together`);
});
