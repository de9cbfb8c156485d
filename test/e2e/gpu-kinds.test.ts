import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';
import { NvmlStandIn, type StandInGpu, type StandInScript } from '../support/nvml.js';
import { scripted } from '../support/servers.js';

const QUICK = ['--gpu-subsamples', 2, '--gpu-subsample-interval', '25ms'];

function machine(script: StandInScript) {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  nvml.script(script);
  return { nvml, box: new Box(nvml.env) };
}

/** The PID of an idle process with this name. */
function processNamed(argv0: string) {
  const child = spawn('sleep', ['600'], { argv0, stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child.pid ?? 0;
}

/** The GPUs that a choice gives to workers. */
async function chosen(box: Box, choice: string) {
  const { session } = await box.finish('--gpus', choice, '--samples', 1, '--', 'true');
  return JSON.parse(session.read('runtime_settings.json')).plan.workers.gpus.flat();
}

test('a desktop and an idle MPS server leave a GPU free, and real work does not', async () => {
  const remote = { pid: processNamed('gnome-remote-desktop-daemon'), memoryMb: 176, kind: 'both' } as const;
  const display = { pid: processNamed('Xorg'), memoryMb: 1100, kind: 'graphics' } as const;
  const mps = { pid: processNamed('nvidia-cuda-mps-server'), memoryMb: 120 };
  const job = processNamed('train');
  const gpus: StandInGpu[] = [
    { usedMb: 1300, util: 4, processes: [remote, display] },
    { usedMb: 120, processes: [mps] },
    // No PID can be this high, so this MPS server has no name, as in a container.
    { usedMb: 30, processes: [{ pid: 2 ** 22 + 1, memoryMb: 30 }] },
    { usedMb: 520, processes: [mps, { pid: job, memoryMb: 400, kind: 'mps' }] },
    { usedMb: 900, processes: [{ pid: job, memoryMb: 900, kind: 'both' }] },
    { usedMb: 300, util: 95, processes: [{ pid: job, memoryMb: 300, kind: 'both' }] },
  ];
  const { box } = machine({ gpus });
  expect(await chosen(box, 'free')).toEqual([0, 1, 2]);
  const { code, stderr } = await box.run('run', '--gpus', 'all', '--', 'true');
  expect([code, stderr.match(/GPU \d is in use/g)?.length]).toEqual([2, 3]);
  expect(stderr).toMatch(new RegExp(`GPU 3 is in use by \\S+ train, PID ${job} \\(`));
  expect(await box.ok('top')).toMatch(/desktop +gnome-remote-desktop-daemon.*MPS server +nvidia.*yours +train/s);
});

test('a worker that is an MPS client is seen on its GPU, and the desktop beside it does not count as sharing', async () => {
  const background = [
    { pid: processNamed('nvidia-cuda-mps-server'), memoryMb: 30 },
    { pid: processNamed('gnome-remote-desktop-daemon'), memoryMb: 176, kind: 'both' },
  ] as const;
  const { nvml, box } = machine({ gpus: [{ usedMb: 206, processes: [...background] }] });
  const session = await box.start('--gpus', 0, '--duration', '1m', ...QUICK, ...scripted());
  const { workers } = await session.until(({ samples }) => samples.completed > 0);
  const client = { pid: workers[0]?.pid ?? 0, memoryMb: 9000, kind: 'mps' } as const;
  nvml.script({ gpus: [{ util: 80, usedMb: 9206, processes: [...background, client] }] });
  await session.until(({ workers }) => workers[0]?.gpu_memory_mb === 9000, 10_000);
  expect(await box.ok('status')).not.toContain('outside this session');
  await session.control({ verb: 'stop' });
  await session.ended();
  expect(session.report().warnings.filter(({ code }) => code.startsWith('gpu_'))).toEqual([]);
});

test("a GB10 shows the host's memory, and is free however much of that is used", async () => {
  const gb10 = { name: 'NVIDIA GB10', usedMb: null };
  const { box } = machine({ gpus: [gb10, { ...gb10, pids: [process.pid] }, { usedMb: null }] });
  const { gpus, host_use } = JSON.parse(await box.ok('top', '--json'));
  expect(gpus[0]).toMatchObject({ unified_memory: true, memory_total_mb: Math.round(totalmem() / 2 ** 20) });
  expect(Math.abs(gpus[0].memory_used_mb - host_use.memory_rss_mb)).toBeLessThan(0.05 * gpus[0].memory_total_mb);
  expect(gpus[2]).toMatchObject({ memory_used_mb: null, memory_total_mb: null });
  expect(await chosen(box, 'free')).toEqual([0, 2]);
  expect(await box.ok('top')).toContain("memory is the host's");
  expect(await box.ok('doctor')).toMatch(/note +GPU memory +GPU 0,1 shares the host's memory/);
});

test("on AMD, workers get HIP's variable too, and an integrated GPU is used only by name", async () => {
  const { nvml, box } = machine({ initStatus: 9 });
  for (const [id, totalMb] of [512, 65_536, 65_536].entries()) {
    const files = {
      [`kfd/kfd/topology/nodes/${id}/properties`]: `drm_render_minor ${128 + id}`,
      [`drm/renderD${128 + id}/device/mem_info_vram_total`]: totalMb * 2 ** 20,
      [`drm/renderD${128 + id}/device/mem_info_vram_used`]: 2 ** 24,
    };
    for (const [name, value] of Object.entries(files)) {
      const path = join(String(nvml.env.BENCHTOP_TEST_ROOT), 'sys/class', name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${value}\n`);
    }
  }
  const job = ['--samples', 1, '--', 'sh', '-c', 'echo "$ROCR_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES"'];
  const all = await box.finish('--gpus', 'all', '--gpus-per-worker', 2, ...job);
  expect(all.session.outputs()[0].output.trim()).toBe('1,2 0,1');
  const named = await box.finish('--gpus', 0, ...job);
  expect(named.session.report().warnings).toMatchObject([{ code: 'gpu_integrated' }]);
  expect(await box.ok('doctor')).toMatch(/note +GPU memory +GPU 0 is integrated/);
  box.env.ROCR_VISIBLE_DEVICES = '0';
  expect(await box.run('run', '--gpus', 'free', ...job)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/only 512 MiB\.\n.*--gpus 0/),
  });
});

test('a server that never touches its GPU gets gpu_unused, and no tokens per joule', async () => {
  const { box } = machine({ gpus: [{}] });
  const { session } = await box.finish('--gpus', 0, '--duration', '1s', ...QUICK, ...scripted());
  const { warnings, energy, stages } = session.report();
  expect(warnings).toContainEqual({ code: 'gpu_unused', message: expect.stringContaining('w0 on GPU 0') });
  expect(energy).toEqual({ joules: expect.any(Number), output_tokens_per_j: null });
  expect(stages[0]?.energy.output_tokens_per_j).toBeNull();
});
