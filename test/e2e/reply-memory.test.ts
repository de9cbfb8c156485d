import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { GOOD_STREAM, mockServer, sse, token } from '../support/servers.js';

const EVENT = Buffer.from(sse(token('x'.repeat(2 ** 18))));

test.each([0, 2])(
  'with %i reader threads, endless replies are ended at the memory limit, and the run goes on',
  async (threads) => {
    const server = await mockServer(async (response, _, index) => {
      if (index === 8) response.end(GOOD_STREAM);
      else while (!response.destroyed) await new Promise((resolve) => response.write(EVENT, resolve));
    });
    const box = new Box({ BENCHTOP_READER_THREADS: String(threads) });
    const { session } = await box.finish('--url', server.url, '--samples', 9, '--concurrency', 8);
    const errors = [{ kind: 'reply_too_large', count: 8, example: expect.stringContaining('memory limit') }];
    expect(session.report()).toMatchObject({ samples: { completed: 1 }, errors });
    expect(session.outputs()[0].output).toHaveLength(2 ** 16);
  },
);
