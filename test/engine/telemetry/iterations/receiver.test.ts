import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Receiver } from '../../../../src/engine/telemetry/iterations/receiver.js';
import { Box } from '../../../support/box.js';
import { startSender } from './sender.js';

async function withBacklog(count: number) {
  const box = new Box();
  const receiver = new Receiver({ sender: null, path: join(box.dir, 'it') });
  await receiver.bind();
  return { receiver, sender: startSender(box, `ipc://${receiver.spec.path}`, count) };
}

test('a sender that exits before anything is read loses nothing', async () => {
  const { receiver, sender } = await withBacklog(20_000);
  await sender.exited;
  let lines = 0;
  const receiving = receiver.receive(() => lines++);
  await expect.poll(() => lines).toBe(20_000);
  receiver.close();
  await receiving;
});

test('closing in the middle of a flood is no error', async () => {
  const { receiver, sender } = await withBacklog(5000);
  await sender.exited;
  const receiving = receiver.receive(() => {
    if (receiver.frames === 1) setImmediate(() => receiver.close());
  });
  await expect(receiving).resolves.toBeUndefined();
});
