import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { openSampler } from '../../../src/engine/library/sampler.js';
import { BenchtopError } from '../../../src/engine/util/errors.js';
import { packageFile } from '../../../src/engine/util/package-files.js';
import { NvmlStandIn } from '../../support/nvml.js';
import { isRunning } from '../telemetry/harness.js';

const nvml = new NvmlStandIn();
const folder = mkdtempSync(join(tmpdir(), 'benchtop-sampler-test-'));
nvml.script({ gpus: [{ util: 40 }] });
beforeEach(() => {
  nvml.forgetEvents();
  for (const [name, value] of Object.entries(nvml.env)) vi.stubEnv(name, value);
});
afterAll(() => {
  vi.unstubAllEnvs();
  nvml.remove();
  rmSync(folder, { recursive: true });
});

test('each reading is appended to the file, and closing ends the process', async () => {
  const file = join(folder, 'readings.jsonl');
  writeFileSync(file, '"earlier"\n');
  const sampler = openSampler({ file, subsamples: 2, subsampleIntervalMs: 10 });
  const readings = [await sampler.sample(), await sampler.sample()];
  await Promise.all([sampler.close(), sampler.close()]);

  expect(readings[1]).toMatchObject({ gpus: [{ util_percent: 40 }], workers: [] });
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual(expect.arrayContaining(['earlier', ...readings]));
  expect(nvml.pids('init').map(isRunning)).toEqual([false]);
  await expect(sampler.sample()).rejects.toThrow('The sampler is closed.');
});

test.each([
  [{ subsamples: 0 }, 'subsamples: give a whole number from 1 to 1000'],
  [{ subsampleIntervalMs: Number.NaN }, 'subsampleIntervalMs: give a whole number'],
  [{ interval: 5 }, '"interval"'],
  [{ file: join(folder, 'missing/readings.jsonl') }, 'it does not exist'],
  [{ file: folder }, 'it is a folder'],
])('bad options are refused: %#', (options, message) => {
  expect(() => openSampler(options)).toThrow(BenchtopError);
  expect(() => openSampler(options)).toThrow(message);
});

test('a full disk is an error of sample and of close, which still ends the process', async () => {
  const sampler = openSampler({ file: '/dev/full' });
  await expect(sampler.sample()).rejects.toThrow('the disk is full');
  await expect(sampler.close()).rejects.toThrow(BenchtopError);
  expect(nvml.pids('init').map(isRunning)).toEqual([false]);
});

test('a program that forgets to close still ends, and leaves no process', async () => {
  const program = `const { openSampler } = await import(process.argv[1]);
    console.log((await openSampler().sample()).gpus[0].util_percent);`;
  const argv = ['--input-type=module', '-e', program, packageFile('dist/index.js')];
  expect((await execa(process.execPath, argv, { timeout: 30_000 })).stdout).toBe('40');
  await expect.poll(() => nvml.pids('init').map(isRunning)).toEqual([false]);
});
