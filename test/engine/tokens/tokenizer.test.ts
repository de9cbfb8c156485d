import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ENGLISH, WORDS } from '../../../src/engine/datasets/text-generator.js';
import { findTokenizer } from '../../../src/engine/tokens/find-tokenizer.js';
import { download } from '../../../src/engine/tokens/hub.js';
import { TextCounter } from '../../../src/engine/tokens/text-counter.js';
import { TokenizerProcess } from '../../../src/engine/tokens/tokenizer-process.js';
import { Box, kill } from '../../support/box.js';
import { mockHub, put, smallTokenizer, WHOLE_WORDS } from './small-tokenizer.js';

function finder() {
  const { dir, env: boxEnv } = new Box();
  vi.stubEnv('BENCHTOP_HOME', boxEnv.BENCHTOP_HOME);
  vi.stubEnv('no_proxy', '127.0.0.1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const find = (name: string, named: boolean, env = {}) =>
    findTokenizer({ name, named, cwd: dir }, { ...boxEnv, ...env });
  return { dir, find };
}

test('texts and messages are counted, and other inputs are unknown', () => {
  const counter = new TextCounter(`\uFEFF${smallTokenizer()}`);
  const parts = [{ type: 'text', text: 'time' }];
  const inputs = ['time xyz', [{ content: 'zz' }, { content: parts }], [{ content: [{ image_url: {} }] }], { x: 1 }];
  expect(inputs.map((input) => counter.countInput(input))).toEqual([4, 3, null, null]);
});

test('only words that are one known token, next to any other, are chosen', () => {
  expect(new TextCounter(smallTokenizer()).singleWords({ ...ENGLISH, words: [...WORDS, 'UNKNOWN'] })).toEqual(
    WHOLE_WORDS,
  );
  expect(new TextCounter(smallTokenizer(['time'])).singleWords(ENGLISH)).toEqual(['time']);
  const spanning = { ...JSON.parse(smallTokenizer()), added_tokens: [{ id: 999, content: 'day time' }] };
  expect(new TextCounter(JSON.stringify(spanning)).singleWords(ENGLISH)).toEqual(
    WHOLE_WORDS.filter((word) => word !== 'day'),
  );
});

test.each(['', 'secret words', '{}', 'null', '{"model": 1}'])('the file "%s" is refused, and not quoted', (json) => {
  expect(() => new TextCounter(json)).toThrow(/^its file is (?!.*secret)/);
});

test('a file, a folder and the Hugging Face cache come before the hub', async () => {
  const { dir, find } = finder();
  const hub = await mockHub();
  put(join(dir, 'model/tokenizer.json'), 'on disk');
  put(join(dir, 'huggingface/hub/models--org--m/refs/main'), 'abc\n');
  put(join(dir, 'huggingface/hub/models--org--m/snapshots/abc/tokenizer.json'), 'cached');
  const found = await Promise.all([
    find('model/tokenizer.json', true, hub.env),
    find('model', false, hub.env),
    find('org/m', false, { ...hub.env, HF_HOME: join(dir, 'huggingface') }),
    find('org/m', false, { ...hub.env, HF_HUB_CACHE: join(dir, 'huggingface/hub') }),
    find('org/m', false, { ...hub.env, HF_HOME: '', XDG_CACHE_HOME: dir }),
  ]);
  expect(found.map(({ json }) => json)).toEqual(['on disk', 'on disk', 'cached', 'cached', 'cached']);
  await expect(find('org/m', true, { ...hub.env, HF_HUB_OFFLINE: 'true' })).rejects.toThrow('HF_HUB_OFFLINE');
  for (const name of ['alias', 'llama3:8b', '/no/such/model', 'org/../m', 'models/m.gguf'])
    await expect(find(name, false, hub.env)).rejects.toThrow('Hugging Face name');
  await expect(find('huggingface', true, hub.env)).rejects.toThrow('tokenizer.json cannot be read: it does not exist');
  expect(hub.requests).toEqual([]);
});

test('HF_TOKEN goes only with a named tokenizer and only to the hub, and a download is kept', async () => {
  const { find } = finder();
  const files = await mockHub();
  const hub = await mockHub((response, { url }) =>
    response.writeHead(302, { location: url === '/moved' ? `${files.url}/blob` : '/moved' }).end(),
  );
  const env = { ...hub.env, HF_TOKEN: 'hf_made_up' };
  await find('org/m', false, env);
  await (await find('org/m', true, env)).keep?.();
  expect((await find('org/m', true, env)).json).toBe(smallTokenizer());
  expect(hub.requests[0]?.url).toBe('/org/m/resolve/main/tokenizer.json');
  const bearer = 'Bearer hf_made_up';
  expect(hub.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined, bearer, bearer]);
  expect(files.requests).toEqual([{ url: '/blob' }, { url: '/blob' }]);
});

test.each<[string, Parameters<typeof mockHub>[0], number?]>([
  ['gated', (response) => response.writeHead(401).end()],
  ['HTTP 404', (response) => response.writeHead(404).end()],
  ['redirects too often', (response) => response.writeHead(307, { location: '/again' }).end()],
  ['larger than', (response) => response.write('x'.repeat(2000))],
  ['took too long', (response) => response.write('{'), 200],
])('a download fails with "%s"', async (cause, answer, totalMs = 20_000) => {
  finder();
  const { url } = await mockHub(answer);
  await expect(download('org/m', { endpoint: url }, { silenceMs: 20_000, totalMs, bytes: 1000 })).rejects.toThrow(
    cause,
  );
});

test.each([
  ['SIGSTOP', 'gave no answer for 500 ms', 500],
  ['SIGKILL', 'crashed (SIGKILL)', 20_000],
] as const)('a process that gets %s gives a cause, and is gone', async (signal, cause, limitMs) => {
  const box = new Box();
  const child = new TokenizerProcess(box.env, limitMs);
  await expect.poll(() => box.processes()).toHaveLength(1);
  kill(box.processes()[0], signal);
  await expect(child.ask('singleWords', ENGLISH)).rejects.toThrow(cause);
  await child.close();
  await box.expectNothingLeft();
});

test('the saved token is found as huggingface_hub finds it, and one that has expired does not block a public model', async () => {
  const { dir, find } = finder();
  const hub = await mockHub((response, { headers }) =>
    headers.authorization === 'Bearer expired' ? response.writeHead(401).end() : response.end(smallTokenizer()),
  );
  put(join(dir, 'hf/token'), 'saved\r\n');
  const tokensSent = async (env: object, named = true) => {
    await find('org/m', named, { ...hub.env, HF_HOME: join(dir, 'hf'), ...env });
    return hub.requests.splice(0).map(({ authorization }) => authorization?.replace('Bearer ', ''));
  };
  expect(await tokensSent({})).toEqual(['saved']);
  expect(await tokensSent({}, false)).toEqual([undefined]);
  expect(await tokensSent({ HF_TOKEN: 'exported', HUGGING_FACE_HUB_TOKEN: 'older' })).toEqual(['exported']);
  expect(await tokensSent({ HF_TOKEN: '', HUGGING_FACE_HUB_TOKEN: 'older' })).toEqual(['older']);
  expect(await tokensSent({ HF_HUB_DISABLE_IMPLICIT_TOKEN: 'true' })).toEqual([undefined]);
  expect(await tokensSent({ HF_TOKEN_PATH: put(join(dir, 'other'), 'expired') })).toEqual(['expired', undefined]);
});
