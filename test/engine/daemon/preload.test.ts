import { execa } from 'execa';
import { expect, test } from 'vitest';
import { YOUNG_HEAP } from '../../../src/engine/plan/launch.js';
import { packageFile } from '../../../src/engine/util/package-files.js';

/** The tag is what V8 compares before it accepts compiled code, and the limit includes the young heap. */
async function v8With(...flags: string[]) {
  const probe = 'JSON.stringify({ tag: v8.cachedDataVersionTag(), limit: v8.getHeapStatistics().heap_size_limit })';
  return JSON.parse((await execa(process.execPath, [...flags, '--print', probe])).stdout);
}

test("after the preload, V8 accepts Node's compiled modules and keeps the small young heap", async () => {
  const [plain, small, preloaded] = await Promise.all([
    v8With(),
    v8With(YOUNG_HEAP),
    v8With(YOUNG_HEAP, '--require', packageFile('dist', 'engine-preload.cjs')),
  ]);
  expect(small.limit).toBeLessThan(plain.limit);
  expect(preloaded).toEqual({ tag: plain.tag, limit: small.limit });
});
