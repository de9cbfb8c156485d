import { expect, test } from 'vitest';
import type { GpuProcess, GpuSample } from '../../../src/engine/protocol/gpus.js';
import { type Act, play, type Setting } from './story.js';

const JOBS: Setting = { target: 'command' };
const IDLE = { util_percent: 0, peak_util_percent: 0, memory_used_mb: 4, peak_memory_used_mb: 4 };
const DELEGATED = [{ code: 'delegated_command', message: 'The command runs through docker.' }];

function holding(own: Partial<GpuProcess>): Partial<GpuSample> {
  const each = { pid: 7, user: 'ana', command: 'python t.py', memory_used_mb: 9000, worker: null, ...own };
  return { peak_util_percent: 90, memory_used_mb: 9004, peak_memory_used_mb: 9004, processes: [each] };
}

/** The warning's message, when w0 serves every sample and its card is idle unless `gpu` says otherwise. */
function warning({ gpu = {}, ...act }: Act, setting: Setting = {}, given = [] as typeof DELEGATED) {
  const card = (second: number) => ({ ...IDLE, ...(typeof gpu === 'function' ? gpu(second) : gpu) });
  const { warnings } = play([{ sample: { worker: 'w0' }, ...act, gpu: card }], setting, given);
  return warnings.find(({ code }) => code === 'gpu_unused')?.message;
}

test.each<[string, Act, Setting?]>([
  ['a server on an idle card', {}],
  ["a server beside someone else's process", { gpu: holding({}) }],
  ['a GPU with unified memory', { gpu: { unified_memory: true, memory_used_mb: 30_000, peak_memory_used_mb: 31_000 } }],
  ['jobs that last for several readings', { latencyMs: 4000 }, JOBS],
])('gpu_unused is given for %s', (_, act, setting) => {
  expect(warning(act, setting)).toMatch(/w0 on GPU 0\..*tokens per joule are left out/);
});

test.each<[string, Act, Setting?, typeof DELEGATED?]>([
  ['the worker was seen once', { gpu: (second) => (second === 7 ? holding({ worker: 'w0' }) : {}) }],
  ["a container shows the host's PIDs", { gpu: holding({ user: null, command: null }) }],
  ['a container hides the process that holds memory', { gpu: { ...holding({}), peak_util_percent: 0, processes: [] } }],
  ['the card works for no listed process', { gpu: { peak_util_percent: 40 } }],
  ['an MPS server works for unlisted clients', { gpu: holding({ role: 'mps_server' }) }],
  ['the driver lists no processes', { gpu: { processes: null } }],
  [
    'the card cannot be read',
    { gpu: { processes: null, memory_used_mb: null, temperature_c: null, sm_clock_mhz: null } },
  ],
  ['the command is delegated', { gpu: holding({}) }, {}, DELEGATED],
  ['jobs are shorter than a reading', { latencyMs: 200 }, JOBS],
  ['a job came and went within a reading', { latencyMs: 4000, gpu: { peak_memory_used_mb: 700 } }, JOBS],
  ['the worker completed nothing', { sample: { worker: 'w0', status: 'failed' } }],
  ['the worker is not pinned', {}, { gpus: [[]] }],
  ['the server was already running', {}, { command: null }],
])('gpu_unused is not given when %s', (_, act, setting, given) => {
  expect(warning(act, setting, given)).toBeUndefined();
});
