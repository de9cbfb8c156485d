import { expect, test } from 'vitest';
import { LogRelay } from '../../../src/engine/processes/log-relay.js';

const BLOCK = Buffer.alloc(65_536, 'x');

function relayed() {
  const batches: string[] = [];
  const relay = new LogRelay((pieces) =>
    batches.push(pieces.map(({ base64 }) => Buffer.from(base64, 'base64')).join('')),
  );
  return { relay, batches };
}

test('one batch is on its way at a time, and a tree that ends by itself loses nothing', async () => {
  const { relay, batches } = relayed();
  for (let count = 0; count < 10; count++) relay.write(BLOCK, 'stdout');
  expect(batches).toHaveLength(1);
  const closed = relay.close();
  for (let count = 1; count < 10; count++) relay.taken();
  await closed;
  expect(batches.join('')).toHaveLength(10 * BLOCK.length);
});

test('a flood that is killed ends at once, with its last words and the count of what was dropped', async () => {
  const { relay, batches } = relayed();
  for (let count = 0; count < 1000; count++) relay.write(BLOCK, 'stdout');
  relay.write(Buffer.from('last words'), 'stderr');
  relay.hurry();
  await relay.close();
  expect(batches[1]).toMatch(new RegExp(`^${998 * BLOCK.length} bytes were dropped`));
  expect(batches.at(-1)).toMatch(/last words$/);
});
