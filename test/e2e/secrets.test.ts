import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { mockServer, sse, token } from '../support/servers.js';

const SECRETS = {
  key: 'Zq8vT3/xW9mK2+pL7nR4cY6',
  variable: 'Hd5sJ1uB0gF8eA3wQ7',
  header: 'Vb2Nc9Xm4Lk6Pj1Tr5',
  query: 'Gy7Ue3Io9Ws1Df5Az8',
  field: 'Ct6Rv0Eb4Mn8Kx2Ql3',
};
const ENV = { KEY: SECRETS.key, OTHER: SECRETS.variable };

function flagsFor(url: string) {
  return [
    ...['--url', `${url}?api_key=${SECRETS.query}`, '--model', 'mock', '--api-key-env', 'KEY'],
    ...['--header-env', 'X-Team=OTHER', '--header', `X-Api-Key: ${SECRETS.header}`],
    ...['--extra-body', JSON.stringify({ auth: { accessToken: SECRETS.field } })],
  ];
}

/** Searches the screens, and every byte of every file in the box, for any six characters of a secret. */
function leaks(box: Box, screens: string[]) {
  const files = readdirSync(box.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const places = [
    ...screens.map((text) => ({ name: 'a screen', text })),
    ...files.map(({ parentPath, name }) => ({ name, text: readFileSync(join(parentPath, name), 'latin1') })),
  ];
  const parts = Object.values(SECRETS).flatMap((secret) =>
    [...secret.slice(5)].map((_, at) => secret.slice(at, at + 6)),
  );
  expect(places.map(({ name }) => name)).toContain('events.db');
  return places.flatMap(({ name, text }) =>
    parts.filter((part) => text.includes(part)).map((part) => `${name}: ${part}`),
  );
}

test('secrets that a server echoes, whole, cut, escaped or as generated text, are in no file and on no screen', async () => {
  const all = Object.values(SECRETS).join(' ');
  const server = await mockServer((response, seen, index) => {
    if (index === 0)
      response.end(sse(...[...`say ${all} ${SECRETS.key.slice(0, 9)}`].map((each) => token(each)), '[DONE]'));
    else if (index === 1)
      response.writeHead(400).end(JSON.stringify({ ...seen, body: seen.body.auth }).replaceAll('/', '\\/'));
    else if (index === 2) response.end(sse(token(all), { error: { message: all } }));
    else if (index === 3) response.writeHead(302, { location: `/login?k=${encodeURIComponent(SECRETS.key)}` }).end();
    else if (index === 4) response.end(`<${'.'.repeat(190)}${all}`);
    // Messages are cut at 500 characters: here, at every place in the key.
    else response.writeHead(500 + index).end('.'.repeat(503 - index) + all);
  });
  const box = new Box(ENV);
  const run = await box.finish(
    ...flagsFor(server.url),
    '--samples',
    30,
    '--concurrency',
    1,
    '--events-csv',
    '--max-error-rate',
    '100%',
  );
  const screens = [
    run,
    ...(await Promise.all([box.run('status', '--json'), box.run('run', '--dry-run', ...flagsFor(server.url))])),
  ];
  expect(run.session.report().samples).toMatchObject({ completed: 1, failed: 29 });
  expect(run.session.outputs()[0].output).toBe(`say${' [redacted]'.repeat(6)}`);
  expect(
    leaks(
      box,
      screens.flatMap(({ stdout, stderr }) => [stdout, stderr]),
    ),
  ).toEqual([]);
});

test('nor are those that it echoes while it is not ready', async () => {
  const { server, url } = await mockServer();
  server.removeAllListeners('request').on('request', (request, response) => {
    response.writeHead(503).end(`no ${request.headers.authorization} at ${request.url}`);
  });
  const box = new Box(ENV);
  const { code, stdout, stderr } = await box.finish(...flagsFor(url), '--ready-timeout', '1s');
  expect([code, stderr]).toEqual([1, expect.stringContaining('no Bearer [redacted]')]);
  expect(leaks(box, [stdout, stderr])).toEqual([]);
});
