import fc from 'fast-check';
import { Client } from 'undici';
import { expect, test } from 'vitest';
import { ResponseParser } from '../../../../src/engine/targets/http/response-parser.js';
import { routeTo } from '../../../../src/engine/targets/http/route.js';
import { cuts, split } from './arbitrary.js';
import { rawServer } from './harness.js';

/** What we make of some reads and then a close. Each read lies in a buffer whose rest would pass for a chunk's end. */
function ours(pieces: Buffer[]) {
  const seen = { status: 0, mark: undefined as unknown, body: '', ended: false };
  const parser = new ResponseParser({
    head: (status, headers) => Object.assign(seen, { status, mark: headers['x-mark']?.replace(/\s/g, '') }),
    body: (bytes, start, end) => {
      seen.body += bytes.toString('latin1', start, end);
    },
  });
  try {
    const fed = pieces.some((piece) => parser.feed(Buffer.concat([piece, Buffer.from('\r\n\r\n')]), piece.length));
    return { seen: { ...seen, ended: fed || parser.endsWithClose }, reusable: parser.reusable, error: null };
  } catch (error) {
    return { seen, reusable: false, error: (error as { code: string }).code };
  }
}

async function undiciReader() {
  let response: Buffer;
  const { url } = await rawServer((socket) => socket.end(response));
  return async (bytes: Buffer) => {
    response = bytes;
    const client = new Client(url);
    const seen = { status: 0, mark: undefined as unknown, body: '', ended: false };
    seen.ended = await new Promise((resolve) =>
      client.dispatch(
        { method: 'GET', path: '/' },
        {
          onRequestStart: () => undefined,
          onResponseStart: (_, status, headers) => {
            if (status >= 200) Object.assign(seen, { status, mark: headers['x-mark']?.toString().replace(/\s/g, '') });
          },
          onResponseData: (_, piece) => {
            seen.body += piece.toString('latin1');
          },
          onResponseEnd: () => resolve(true),
          onResponseError: () => resolve(false),
        },
      ),
    );
    await client.destroy();
    return seen;
  };
}

const text = fc.oneof(
  fc.constantFrom('0\r\n\r\n', '\r\n', 'data: {}\n\n', 'x'.repeat(171)),
  fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes).toString('latin1')),
);
const chunk = fc
  .tuple(text, fc.constantFrom('', '', '000000'), fc.boolean(), fc.constantFrom('', '', ';a', ';a=b;c="d e"'))
  .map(([data, zeros, upper, extension]) => {
    const size = data.length.toString(16);
    return `${zeros}${upper ? size.toUpperCase() : size}${extension}\r\n${data}\r\n`;
  });
const framed = fc.oneof(
  text.map((data) => `\r\n${data}`),
  text.map((data) => `Content-Length: ${data.length}\r\n\r\n${data}`),
  fc.constant('content-length:0 \r\n\r\n'),
  {
    weight: 3,
    arbitrary: fc
      .tuple(
        fc.constantFrom('chunked', 'Chunked', 'identity, chunked'),
        fc.array(chunk, { maxLength: 3 }),
        fc.boolean(),
      )
      .map(
        ([name, all, more]) =>
          `Transfer-Encoding: ${name}\r\n\r\n${all.join('')}0\r\n${more ? 'X-Mark: z\r\n' : ''}\r\n`,
      ),
  },
);
const wellFormed = fc
  .tuple(
    fc.constantFrom('', '', '\r\n', 'HTTP/1.1 103 Hints\r\nX-Mark: early\r\n\r\n'),
    fc.constantFrom('HTTP/1.1 200 OK', 'HTTP/1.1 200', 'HTTP/1.0 200 ', 'HTTP/1.1 503 Not now'),
    fc.subarray(['X-Mark: a', 'x-mark:\tb ', 'Empty:', 'Connection: close', '__proto__: x']),
    framed,
  )
  .map(([before, status, headers, rest]) => Buffer.from([before + status, ...headers, rest].join('\r\n'), 'latin1'));

const NOISE = [...'\r\n \t:;,-+0f9g\0\x7f\xff"', '', '\r\n', 'Content-Length: 1\r\n', 'Transfer-Encoding: chunked\r\n'];
const damaged = fc
  .tuple(wellFormed, fc.nat(999), fc.constantFrom(0, 1, 2, 9999), fc.constantFrom(...NOISE))
  .map(([bytes, place, dropped, noise]) => {
    const at = place % bytes.length;
    return Buffer.concat([bytes.subarray(0, at), Buffer.from(noise, 'latin1'), bytes.subarray(at + dropped)]);
  });

test('a response in any form is read as undici reads it, however it is split', async () => {
  const theirs = await undiciReader();
  await fc.assert(
    fc.asyncProperty(wellFormed, cuts, async (bytes, at) => {
      expect(ours(split(bytes, at)).seen).toEqual({ ...(await theirs(bytes)), ended: true });
    }),
    { seed: 5, numRuns: 150 },
  );
});

/** undici refuses these, and we skip them: they cannot change a body. */
const WE_ALLOW = [
  /content-length:.*\t/i,
  /\n0\r\n(content-length|transfer-encoding)/i,
  /\r\n[\da-f]+;(?!a(=b;c="d e")?\r\n)/i,
  /^HTTP\/1\.0 103/,
];
/** It takes any second character for the line feed after a status line. */
const THEY_ALLOW = /HTTP\/1\.\d \d+.*\r\r/;

test('a damaged response is whole for us if it is for undici, and then it is the same', async () => {
  const theirs = await undiciReader();
  await fc.assert(
    fc.asyncProperty(damaged, cuts, async (bytes, at) => {
      const [{ seen }, expected] = [ours(split(bytes, at)), await theirs(bytes)];
      if (seen.ended && expected.ended) expect(seen).toEqual(expected);
      else if (seen.ended) expect(WE_ALLOW.some((form) => form.test(bytes.toString('latin1')))).toBe(true);
      else if (expected.ended) expect(bytes.toString('latin1')).toMatch(THEY_ALLOW);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test('any bytes give the same result, or the same error, however they are split', () => {
  fc.assert(
    fc.property(damaged, cuts, (bytes, at) => {
      const { seen, error } = ours([bytes]);
      expect(ours(split(bytes, at))).toMatchObject({ seen, error });
      expect(ours(split(bytes, [...bytes.keys()]))).toMatchObject({ seen, error });
    }),
    { seed: 7, numRuns: 400 },
  );
});

test.each([
  ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\na', true],
  ['HTTP/1.1 204 None\r\n\r\n', true],
  ['HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nab', false],
  ['HTTP/1.1 200 OK\r\nConnection: x, Close\r\nContent-Length: 0\r\n\r\n', false],
  ['HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n', false],
  ['HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 0\r\n\r\n', true],
])('after %j, that the connection may be used again is %s', (response, reusable) => {
  expect(ours([Buffer.from(response)])).toMatchObject({ seen: { ended: true }, reusable });
});

const CHUNKED = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n';

test.each([
  ['blank lines', '', '\r\n'],
  ['interim responses', '', 'HTTP/1.1 100 Continue\r\n\r\n'],
  ['a header', 'HTTP/1.1 200 OK\r\nA: ', 'b'],
  ["a chunk's size", CHUNKED, '0'],
  ['trailers', `${CHUNKED}0\r\n`, 'A: b\r\n'],
])('%s without end cannot fill the memory', (_, start, piece) => {
  expect(ours([Buffer.from(start + piece.repeat(17_000))]).error).toBe('HTTP_HEAD_SIZE');
});

test.each([
  ['/', { a: 'secret\r\nb: c' }],
  ['/', { a: 'secret\n' }],
  ['/', { a: 'secret\u010a' }],
  ['/', { 'a: b\r\nc': 'secret' }],
  ['/secret HTTP/1.1\r\na: b', {}],
])('the path %j with the headers %j is refused, and no value is shown', (path, headers) => {
  expect(() => routeTo('POST', { origin: 'http://127.0.0.1:1', path }, headers)).toThrow(/^(?!.*secret).*cannot$/s);
});

test.each([
  ['https://models.test', {}, { host: 'models.test', port: 443, servername: 'models.test' }, 'models.test'],
  ['https://[::1]:8443', {}, { host: '::1', port: 8443, servername: '' }, '[::1]:8443'],
  ['https://127.0.0.1', { host: 'models.test:9' }, { host: '127.0.0.1', servername: 'models.test' }, 'models.test:9'],
  ['http://localhost', {}, { port: 80, servername: null }, 'localhost'],
])('the route to %s with the headers %j', (origin, headers, route, host) => {
  const head = `GET /a HTTP/1.1\r\nhost: ${host}\r\nconnection: keep-alive\r\n`;
  expect(routeTo('GET', { origin, path: '/a' }, headers)).toMatchObject({ ...route, head });
});
