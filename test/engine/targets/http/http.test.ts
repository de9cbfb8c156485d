import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { networkFailure } from '../../../../src/engine/targets/http/failures.js';
import { ABORTED } from '../../../../src/engine/targets/target.js';
import { GOOD_STREAM, mockServer, sse, token } from '../../../support/servers.js';
import { damaged } from './arbitrary.js';
import { CLOSING_HEAD, chunked, flood, rawServer, replyTo, targetAt } from './harness.js';

const MIB = 2 ** 20;
const GOOD = { output: 'ab', outputTokens: 2, error: null };
const BEGUN = sse(token('a'));

async function rawReply(answer: (socket: Socket) => unknown) {
  return targetAt((await rawServer(answer)).url).issue();
}

test.each([
  [429, '{"error":{"message":"slow down"}}', { 'retry-after': '3' }, 'slow down (Retry-After: 3)'],
  [500, 'Internal Server Error\n', {}, 'Internal Server Error'],
  [502, '<html><head><title>502 Bad Gateway</title></head></html>', {}, '502 Bad Gateway'],
  [503, '', {}, 'HTTP 503 with an empty body'],
  [422, '{"detail":[{"msg":"too long"}]}', {}, '[{"msg":"too long"}]'],
  [400, gzipSync('{"error":"packed"}'), { 'content-encoding': 'gzip' }, 'packed'],
  [500, GOOD_STREAM, {}, expect.stringContaining('data:')],
])('HTTP %i fails with its message, and with no text or tokens', async (status, body, headers, message) => {
  const reply = await replyTo(body, status, headers);
  expect(reply).toMatchObject({ error: { kind: `http_${status}`, message }, output: '', outputTokens: null });
});

test('a redirect is named and not followed, so a key goes nowhere else', async () => {
  const other = await mockServer();
  const { url } = await mockServer((response) => response.writeHead(307, { location: other.url }).end());
  const { issue, target, endpoint } = targetAt(url);
  const { error } = await issue();
  expect(error && target.diagnose(error, endpoint)).toContain(`redirects to ${other.url}.\nRedirects are not followed`);
  expect(other.requests).toEqual([]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('a body in %s is read', async (encoding, pack) => {
  expect(await replyTo(pack(GOOD_STREAM), 200, { 'content-encoding': encoding })).toMatchObject(GOOD);
});

test('a compressed stream is read as it comes, and is truncated if it is cut', async () => {
  const gzip = createGzip();
  const { url } = await rawServer((socket) => {
    socket.write('HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n');
    gzip.pipe(socket).on('unpipe', () => socket.end());
  });
  const { issue, target } = targetAt(url);
  const reply = issue();
  for (const chunks of [1, 2]) {
    gzip.write(BEGUN);
    gzip.flush();
    await expect.poll(() => target.progress(0)).toBe(chunks);
  }
  gzip.unpipe();
  const { chunkMs, error } = await reply;
  expect([new Set(chunkMs).size, error?.kind]).toEqual([2, 'truncated']);
});

test.each(['gzip', 'zstd'])('a body that cannot be read as %s says so', async (encoding) => {
  const { error } = await replyTo(GOOD_STREAM, 200, { 'content-encoding': encoding });
  expect(error).toEqual({ kind: 'bad_response', message: expect.stringContaining('compressed') });
});

test('the model is found behind an interim response, in a compressed list', async () => {
  const head = 'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n';
  const { url } = await rawServer((socket) => socket.write(head) && socket.end(gzipSync('{"data":[{"id":"m"}]}')));
  const { probe, host } = targetAt(url, {}, null);
  expect([await probe(), host.discovered.mock.calls]).toEqual([{ state: 'ready' }, [['m']]]);
});

test.each([
  ['ends with the connection', CLOSING_HEAD + GOOD_STREAM],
  ['is HTTP/1.0', `HTTP/1.0 200 OK\r\n\r\n${GOOD_STREAM}`],
  [
    'follows interim ones',
    `HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n${chunked(GOOD_STREAM)}`,
  ],
  ['lacks its last HTTP chunk', chunked(GOOD_STREAM, false)],
])('a response that %s is read', async (_, bytes) => {
  expect(await rawReply((socket) => socket.end(bytes))).toMatchObject(GOOD);
});

test.each([
  ['before any byte', '', 'connection_reset'],
  ['inside the head', 'HTTP/1.1 200 OK\r\nCont', 'connection_reset'],
  ['inside a chunked body', chunked(BEGUN, false), 'connection_reset'],
  [
    'inside a last chunked body',
    `${chunked(BEGUN, false)}`.replace('OK', 'OK\r\nConnection: close'),
    'connection_reset',
  ],
  ['short of its length', 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 99\r\n\r\n{', 'connection_reset'],
  ['inside a body that only the close ends', CLOSING_HEAD + BEGUN, 'truncated'],
  ['inside an error', 'HTTP/1.1 503 Busy\r\nContent-Length: 99\r\n\r\nfull', 'http_503'],
  ['after what is not HTTP', 'SSH-2.0\r\n', 'bad_response'],
  ['after endless headers', `HTTP/1.1 200 OK\r\n${'A: bbbbbbbb\r\n'.repeat(9000)}`, 'bad_response'],
])('a close %s is a failure of its kind', async (_, bytes, kind) => {
  expect((await rawReply((socket) => socket.end(bytes))).error?.kind).toBe(kind);
});

test('a stall after [DONE], or after an error status, does not hold the sample', async () => {
  expect(await rawReply((socket) => socket.write(chunked(GOOD_STREAM, false)))).toMatchObject(GOOD);
  const { error } = await rawReply((socket) => socket.write('HTTP/1.1 500 Oops\r\nContent-Length: 99\r\n\r\nfull'));
  expect(error).toEqual({ kind: 'http_500', message: 'full' });
});

test('a stalled stream ends when it is aborted, and the server sees its connection close', async () => {
  const { url, sockets } = await rawServer((socket) => socket.write(chunked(BEGUN, false)));
  const { issue, target } = targetAt(url);
  const reply = issue();
  await expect.poll(() => target.progress(0)).toBe(1);
  target.abort(0);
  expect(await reply).toMatchObject({ error: ABORTED, output: 'a' });
  await expect.poll(() => sockets[0]?.closed).toBe(true);
});

test('a stalled TLS handshake leaves no socket open when it is aborted', async () => {
  const { url, sockets } = await rawServer(() => undefined);
  const { issue, target } = targetAt(url.replace('http', 'https'));
  const reply = issue();
  await expect.poll(() => sockets[0]?.bytesRead).toBeGreaterThan(0);
  target.abort(0);
  expect(await reply).toMatchObject({ error: ABORTED, sentMs: null });
  await expect.poll(() => sockets[0]?.closed).toBe(true);
});

test('an error that comes while a big request is still being written is reported, and the next request works', async () => {
  const { url } = await rawServer((socket, index) =>
    index === 0
      ? socket.pause().write('HTTP/1.1 413 No\r\nContent-Length: 7\r\n\r\ntoo big')
      : socket.write(chunked(GOOD_STREAM)),
  );
  const { issue } = targetAt(url);
  expect((await issue({ input: 'x'.repeat(24 * MIB) })).error).toEqual({ kind: 'http_413', message: 'too big' });
  expect(await issue()).toMatchObject(GOOD);
});

test('so is one after which the server closes, with the request unread', async () => {
  // Only a server in another process can close in the middle of a write.
  const script = `const server = net.createServer((socket) => socket.once('data', () =>
    socket.write('HTTP/1.1 413 No\\r\\nContent-Length: 0\\r\\n\\r\\n', () => socket.destroy())))
    .listen(0, '127.0.0.1', () => process.stdout.write(String(server.address().port)))`;
  const server = spawn(process.execPath, ['-e', script]);
  onTestFinished(() => void server.kill());
  const { issue } = targetAt(`http://127.0.0.1:${await once(server.stdout, 'data')}`);
  for (let round = 0; round < 4; round++)
    expect((await issue({ input: 'x'.repeat(16 * MIB) })).error?.kind).toBe('http_413');
});

test.each([
  ['is closed', '', 'end', null, 3],
  ['is reset', '', 'resetAndDestroy', null, 3],
  ['has begun to answer', 'HTTP/1.1 2', 'end', 'connection_reset', 2],
] as const)(
  'a request on a kept connection that %s is resent only if no byte came',
  async (_, bytes, how, kind, requests) => {
    const server = await rawServer((socket, index) => {
      socket.write(index === 1 ? bytes : chunked(GOOD_STREAM));
      if (index === 1) socket[how]();
    });
    const { issue } = targetAt(server.url);
    await issue();
    expect([(await issue()).error?.kind ?? null, server.requests()]).toEqual([kind, requests]);
  },
);

test('a kept connection that is reset just before the next request is written is no failure', async () => {
  const { url, sockets } = await rawServer((socket) => socket.write(chunked(GOOD_STREAM)));
  const { issue } = targetAt(url);
  for (let round = 0; round < 10; round++) {
    expect(await issue()).toMatchObject(GOOD);
    const socket = sockets.at(-1)?.resetAndDestroy();
    if (socket && round % 2 === 1) await once(socket, 'close');
  }
});

test.each([
  ['one line', 'data: ', 'x', 'reply_too_large', 'an event passed 32 MiB'],
  ['one event of many lines', '', `data: ${'x'.repeat(99)}\r`, 'reply_too_large', 'an event passed 32 MiB'],
  ['a whole reply', '{"a":"', 'x', 'reply_too_large', 'the reply passed 32 MiB'],
  ['plain text', '', 'y\n', 'bad_response', 'the reply is not a completion: "y"'],
])('%s that has no end is refused', async (_, start, piece, kind, message) => {
  const { error } = await rawReply((socket) => socket.write(CLOSING_HEAD + start) && flood(socket, piece, 48 * MIB));
  expect(error).toEqual({ kind, message });
});

test('the limits hold for what comes out of a compressed body', async () => {
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(MIB, '['))));
  expect((await replyTo(bomb, 200, { 'content-encoding': 'gzip' })).error?.message).toBe('the reply passed 32 MiB');
});

test('JSON may be nested 200 levels deep, and brackets in text do not count', async () => {
  const nested = (depth: number) =>
    `{"choices":[{"text":"\\"${'['.repeat(500)}"}],"x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
  expect((await replyTo(sse(nested(200), '[DONE]'))).error).toBeNull();
  for (const body of [sse(nested(201), '[DONE]'), nested(100_000)])
    expect((await replyTo(body)).error).toEqual({
      kind: 'reply_too_large',
      message: expect.stringContaining('200 levels'),
    });
  expect((await replyTo(nested(100_000), 500)).error?.kind).toBe('http_500');
});

test('no bytes in a response crash or hang the target', async () => {
  let bytes: Buffer;
  const { url } = await rawServer((socket) => socket.end(bytes));
  const { issue } = targetAt(url);
  const packed = Buffer.concat([
    Buffer.from('HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n'),
    gzipSync(GOOD_STREAM),
  ]);
  const interim = Buffer.from(`HTTP/1.1 100 Continue\r\n\r\n${CLOSING_HEAD}data: [DONE]\n\n`);
  await fc.assert(
    fc.asyncProperty(fc.oneof(...[chunked(GOOD_STREAM), packed, interim].map(damaged)), async (response) => {
      bytes = response;
      expect((await issue()).error?.kind ?? 'none').toMatch(
        /^(none|bad_response|truncated|connection_reset|http_\d+)$/,
      );
    }),
    { seed: 4, numRuns: 200 },
  );
});

test("running out of ports or descriptors is the client's problem, and a missing IPv6 address is not that", () => {
  const failed = (code: string, address = '127.0.0.1') => Object.assign(new Error(code), { code, address });
  const kinds = [
    failed('EMFILE'),
    failed('EADDRNOTAVAIL'),
    new AggregateError([failed('ECONNREFUSED', '::1'), failed('EADDRNOTAVAIL')]),
    new AggregateError([failed('EADDRNOTAVAIL', '::1'), failed('ECONNREFUSED')]),
  ].map((error) => networkFailure(error).kind);
  expect(kinds).toEqual(['client_limit', 'client_limit', 'client_limit', 'connection_refused']);
});
