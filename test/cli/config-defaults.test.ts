import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prepare } from '../../src/engine/plan/plan.js';
import { withDefaults } from '../../src/engine/plan/saved-defaults.js';
import { parseSettings } from '../../src/engine/plan/settings.js';
import { parseDefault } from '../../src/ui/cli/config-defaults.js';

const JOB = { command: ['echo', 'hi'] };
const JOBS = { command: ['echo', '{x}'] };
const SERVER = { command: ['echo', '{port}'] };
const REMOTE = { url: 'http://127.0.0.1:1' };

const lay = (saved: Record<string, unknown>, asked: Record<string, unknown>) =>
  withDefaults(parseSettings(saved, 'config'), parseSettings(asked, null));

test.each<[Record<string, unknown>, Record<string, unknown>, string[]]>([
  [{ model: 'm', gpus: 'free', 'gpus-per-worker': 2, timeout: '1m' }, REMOTE, ['timeout']],
  [{ model: 'm', gpus: 'free', 'max-tokens': 9, restarts: 1, dataset: 'a', shuffle: true }, JOB, ['gpus']],
  [{ samples: 100, concurrency: 64, retries: 1 }, JOB, ['retries']],
  [{ model: 'm', tokenizer: 't' }, { command: ['echo', '{model}', '{port}'] }, ['model', 'tokenizer']],
  [{ dataset: 'a', column: 'c', ...REMOTE }, JOBS, ['dataset']],
  [{ ...REMOTE, model: 'm', 'api-key-env': 'KEY', gpus: 'all' }, {}, ['url', 'model', 'api-key-env']],
  [{ ...REMOTE, model: 'm', 'api-key-env': 'KEY' }, { url: 'http://127.0.0.1:2' }, []],
  [{ rate: 5, samples: 9, retries: 1 }, { ...SERVER, arrival: 'gamma', duration: 3, retries: 2 }, ['rate']],
  [{ workers: 4, 'gpus-per-worker': 2 }, { ...SERVER, gpus: '0' }, []],
  [{ gpus: '0' }, { ...SERVER, workers: 4 }, ['gpus']],
  [{ env: 'A=1' }, { ...SERVER, env: 'B=2' }, ['env']],
])('of the defaults %j, the run %j takes %j', (saved, asked, used) => {
  expect(lay(saved, asked).used).toEqual(used);
});

test('no mix of defaults makes the engine refuse a run that is sound without them', async () => {
  const switches = ['share-gpus', 'ignore-eos', 'no-stream', 'shuffle', 'burst', 'replay'];
  const counts = ['workers', 'gpus-per-worker', 'restarts', 'max-tokens', 'output-tokens', 'input-tokens', 'repeat'];
  const more = ['rate', 'burstiness', 'replay-speed', 'samples', 'duration', 'min-duration', 'min-samples'];
  const entries = Object.entries({
    ...Object.fromEntries([...switches.map((name) => [name, true]), ...[...counts, ...more].map((name) => [name, 2])]),
    ...{ ...REMOTE, model: 'm', target: 'socket', handler: 'h', column: 'c', arrival: 'gamma', 'max-duration': 1 },
    ...{ env: 'A=1', launcher: 'nice', api: 'chat', header: 'A: b', 'ready-line': 'up', concurrency: 3 },
    ...{ slo: 'ttft<1s', 'slo-attainment': '90%', sweep: 'rate=1,2', 'find-max': 'concurrency=1..4' },
  });
  const runs = [JOB, SERVER, REMOTE, { command: ['echo', '{socket}'] }, { ...REMOTE, burst: true }];
  const property = fc.asyncProperty(fc.shuffledSubarray(entries), fc.constantFrom(...runs), async (saved, asked) => {
    const { settings } = lay(Object.fromEntries(saved), asked);
    const { dataset, plan } = await prepare({ settings, label: null, simulated: false }, () => Promise.reject());
    dataset.close();
    expect(plan.workers.command).toEqual('command' in asked ? asked.command : null);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test.each([
  ['env', 'HF_TOKEN=hunter22'],
  ['env', 'https_proxy=http://me:hunter22@proxy'],
  ['header', 'Authorization: Bearer hunter22'],
  ['header-env', 'X-Key=hunter22'],
  ['api-key-env', 'sk-hunter22'],
  ['url', 'http://host/v1?api_key=hunter22'],
  ['url', 'me:hunter22@host'],
  ['extra-body', '{"api_key": "hunter22"}'],
  ['launcher', 'wrap --token hunter22'],
])('a secret in %s is refused and not echoed', (key, value) => {
  expect(() => parseDefault(key, value, null)).toThrow(/^(?!.*hunter22).*(secret|password)/s);
});
