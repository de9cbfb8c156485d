import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

test("every --slo is judged, and together they replace a preset's", async () => {
  const box = new Box();
  const { url } = await mockServer((response) => setTimeout(() => response.end(GOOD_STREAM), 5));
  box.write('strict.yaml', 'slo: tpot.p50<9s');
  const bounds = ['--slo', 'latency.p50<1ms', '--slo', 'ttft.p50<1h'];
  const { code, stderr, session } = await box.finish('strict.yaml', '--url', url, '--samples', 10, ...bounds);
  const { slo } = JSON.parse(session.read('runtime_settings.json')).plan;
  expect(slo.bounds.map(({ text }: { text: string }) => text)).toEqual(['latency.p50<1ms', 'ttft.p50<1h']);
  expect(code).toBe(3);
  expect(stderr).not.toContain('more than once');
});

test('a flag that overrides an earlier one warns, and quotes no secret', async () => {
  const { code, stdout, stderr } = await new Box().run(
    ...['run', '--dry-run', '--concurrency', 2, '--concurrency=3', '--timeout', '60s', '--timeout', '1m'],
    ...['--verbose', '--verbose=false', '--extra-body', '{"api_key": "hunter22"}', '--extra-body', '{"n": 1}'],
    ...['--env', 'A=hunter22', '--env', 'B=1', '--env', 'A=2', '--header', 'X-A: hunter22', '--header', 'x-a: 2'],
    ...['--', 'echo', '{port}', '--verbose'],
  );
  expect([code, stdout]).toEqual([0, expect.stringContaining('concurrency 3')]);
  expect(stderr.trim().split('\n')).toEqual([
    'Warning: --concurrency is given more than once, so 3 overrides 2.',
    'Warning: --verbose is given more than once, so false overrides true.',
    expect.stringContaining('--extra-body is given more than once, so the last value overrides the earlier.'),
    'Warning: --env sets A more than once, so the last value overrides the earlier.',
    'Warning: --header sets x-a more than once, so the last value overrides the earlier.',
  ]);
});

test('so does one of any other command', async () => {
  const box = new Box();
  const outcomes = await Promise.all([
    box.run('load', '--rate', 1, '--rate', 2),
    box.run('continue', '--retries', 1, '--retries', 2),
    box.run('ls', '--json=false', '--json'),
  ]);
  for (const { stderr } of outcomes) expect(stderr).toMatch(/given more than once, so (2|true) overrides (1|false)/);
});
