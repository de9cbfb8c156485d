import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mockHub, put, smallTokenizer } from '../engine/tokens/small-tokenizer.js';
import { Box } from '../support/box.js';

const DRY_RUN = ['run', '--dry-run', '--tokenizer', 'org/gated'];
const SERVER = ['--', 'echo', '{port}'];

test('the token that hf auth login saved opens a gated tokenizer', async () => {
  const hub = await mockHub((response, { headers }) =>
    headers.authorization === 'Bearer hf_saved' ? response.end(smallTokenizer()) : response.writeHead(401).end(),
  );
  const box = new Box({ ...hub.env, HF_HOME: undefined, XDG_CACHE_HOME: undefined });
  box.env.HOME = box.dir;
  put(join(box.dir, '.cache/huggingface/token'), 'hf_saved\n');
  expect(await box.ok(...DRY_RUN, ...SERVER)).not.toContain('Warnings');
  expect(hub.requests.map(({ authorization }) => authorization)).toEqual(['Bearer hf_saved']);
});

test("TRANSFORMERS_OFFLINE keeps benchtop off the hub, also as a workers' variable", async () => {
  const hub = await mockHub();
  const plans = await Promise.all([
    new Box({ ...hub.env, TRANSFORMERS_OFFLINE: '1' }).ok(...DRY_RUN, ...SERVER),
    new Box(hub.env).ok(...DRY_RUN, '--env', 'TRANSFORMERS_OFFLINE=1', ...SERVER),
  ]);
  expect(hub.requests).toEqual([]);
  for (const plan of plans) expect(plan).toContain('TRANSFORMERS_OFFLINE is set');
});
