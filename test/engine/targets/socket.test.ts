import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { SocketTarget } from '../../../src/engine/targets/socket/socket-target.js';
import { anyBody, cuts, damaged, split } from './http/arbitrary.js';
import { writeApart } from './http/harness.js';

const ANSWER = Buffer.from('{"id":0,"chunk":"é🙂"}\r\n\n{"id":0,"chunk":"b","x":NaN}\n{"id":0,"output_tokens":3}\n');

/** The reply to one sample from a worker that writes these pieces and leaves. */
async function replyTo(pieces: Buffer[]) {
  const server = createServer({ noDelay: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const endpoint = { worker: 'w0', url: null, socket: null, port, remote: false };
  const target = new SocketTarget({ discovered: vi.fn(), warn: vi.fn(), lost: vi.fn(), runCommand: vi.fn() });
  const [[worker]] = await Promise.all([
    once(server, 'connection'),
    target.probe(endpoint, new AbortController().signal),
  ]);
  const reply = target.issue({ sample: 0, attempt: 1, row: { input: 'hi' }, endpoint });
  await writeApart((worker as Socket).on('error', () => undefined).resume(), pieces);
  worker.end();
  const { output, outputTokens, error } = await reply;
  await target.close();
  server.close();
  return { output, outputTokens, error };
}

test("a worker's lines give the same reply however they are split", async () => {
  await fc.assert(
    fc.asyncProperty(cuts, async (at) => {
      expect(await replyTo(split(ANSWER, at))).toEqual({ output: 'é🙂b', outputTokens: 3, error: null });
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('any bytes end the sample, in the same way however they are split, and a refusal is in words', async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(anyBody, damaged(ANSWER)), cuts, async (bytes, at) => {
      const whole = await replyTo([bytes]);
      expect(whole.error?.message ?? 'it completed').toMatch(/^it /);
      expect(await replyTo(split(bytes, at))).toEqual(whole);
    }),
    { seed: 2, numRuns: 80 },
  );
});

test('a line that is nested too deep is refused by name', async () => {
  const { error } = await replyTo([Buffer.from(`{"id":0,"output":${'['.repeat(50_000)}${']'.repeat(50_000)}}\n`)]);
  expect(error?.message).toContain('nested over 200 levels deep');
});
