import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';

function standIn(script: Parameters<NvmlStandIn['script']>[0]) {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  nvml.script(script);
  return nvml.env;
}

test('doctor tries each thing, names what is missing, and leaves nothing behind', async () => {
  // No PID can be this high.
  const gpus = [{ pids: [process.pid, 2 ** 22 + 1] }, { util: null }, { lost: true as const }];
  const box = new Box({ ...standIn({ gpus }), CUDA_VISIBLE_DEVICES: '2,1,0', LC_ALL: 'C.UTF-8' });
  const screen = await box.terminal(['doctor'], { columns: 200, rows: 40 }).waitFor(/\[exit \d\]/);
  for (const subject of ['Node.js', 'koffi', 'libsql', 'zeromq', 'subreaper', 'sockets', 'UTF-8', 'tmux'])
    expect(screen).toMatch(new RegExp(`^ok +${subject} `, 'm'));
  expect(screen).toMatch(/warn +GPUs +3 GPUs: Stand-in GPU; driver \d.*\n +GPU 2 cannot be read/);
  expect(screen).toMatch(/warn +readings +memory.*\n +The driver gives no utilization \(GPU 1\)/);
  expect(screen).toMatch(/warn +attribution +1 of 2 GPU processes cannot be seen.*\n.*has just ended/);
  expect(screen).toContain('CUDA_VISIBLE_DEVICES is "2,1,0", so --gpus all means 0,1');
  expect(screen).toMatch(/ok +terminal .*200x40/);
  expect(screen).toContain('Sessions can run here.\n[exit 0]');
  expect(existsSync(join(box.dir, 'home'))).toBe(false);
  expect(readdirSync(box.dir, { recursive: true })).toEqual([`benchtop-${process.getuid?.()}`]);
  await box.expectNothingLeft();
});

test('it fails for what stops every session, and only warns of a missing driver', async () => {
  const box = new Box({ ...standIn({ initStatus: 9 }), LC_ALL: 'C' });
  box.write('home', 'a file');
  const sockets = join(box.dir, `benchtop-${process.getuid?.()}`);
  mkdirSync(sockets);
  chmodSync(sockets, 0o755);
  const { code, stdout } = await box.run('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/warn +GPUs +the NVIDIA driver is not loaded/);
  expect(stdout).toMatch(/fail +home +cannot write.*not a folder\n +Set BENCHTOP_HOME/);
  expect(stdout).toMatch(/fail +sockets .*yours alone.*\n.*TMPDIR/);
  expect(stdout).toMatch(/warn +UTF-8/);
  expect(stdout).toContain('Sessions cannot run here. Fix: home, sockets.');
});
