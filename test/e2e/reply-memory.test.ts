import { expect, test } from 'vitest';
import { Box, readProc } from '../support/box.js';
import { GOOD_STREAM, mockServer, sse, token } from '../support/servers.js';

const EVENT = Buffer.from(sse(token('x'.repeat(2 ** 18))));

test.each([0, 2])('with %i reader threads, endless replies are ended at the memory limit, and the run goes on', async (threads) => {
  let finish = () => undefined as unknown;
  const server = await mockServer(async (response, _, index) => {
    if (index === 8) finish = () => response.end(GOOD_STREAM);
    else while (!response.destroyed) await new Promise((resolve) => response.write(EVENT, resolve));
  });
  const box = new Box({ BENCHTOP_READER_THREADS: String(threads) });
  const session = await box.start('--url', server.url, '--samples', 9, '--concurrency', 8);
  const { engine_pid } = await session.until(({ samples }) => samples.failed === 8 && server.requests.length === 9);
  const peakMib = Number(/VmHWM:\s*(\d+)/.exec(readProc(Number(engine_pid), 'status'))?.[1]) / 1024;
  finish();
  await session.ended();
  expect(session.report()).toMatchObject({ samples: { completed: 1 }, errors: [{ kind: 'reply_too_large', count: 8 }] });
  console.log(peakMib);
  expect(peakMib).toBeLessThan(1500);
});
