import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signalOwnProcess } from '../../../src/engine/processes/own-process.js';
import { readProcess, readStartTicks } from '../../../src/engine/processes/proc.js';
import { BenchtopError } from '../../../src/engine/util/errors.js';
import { IS_ROOT, NOBODY_UID, startChild } from '../../support/children.js';

/** Replaces `process.kill`, so that no signal is sent even if a guard fails. */
function withoutSignals() {
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
  onTestFinished(() => kill.mockRestore());
  return kill;
}

test('a process is paused, resumed and killed', async () => {
  const target = startChild();
  const { pid } = target;
  expect(await signalOwnProcess(target, 'pause')).toBe(`Process ${pid} is paused.`);
  expect(readProcess(pid)?.state).toBe('T');
  expect(await signalOwnProcess(target, 'resume')).toBe(`Process ${pid} is running.`);
  expect(readProcess(pid)?.state).toMatch(/[RSD]/);
  expect(await signalOwnProcess(target, 'kill')).toBe(`Process ${pid} has ended.`);
  expect(await target.exited).toEqual([null, 'SIGKILL']);
  await expect(signalOwnProcess(target, 'kill')).rejects.toThrow(`Process ${pid} has already ended`);
});

test('a paused process is resumed to act on an interrupt, and one that lives on is reported so', async () => {
  const script = "process.on('SIGINT', () => console.log('caught')); console.log('ready'); setInterval(() => {}, 1e6)";
  const [plain, catching] = [startChild(), startChild([process.execPath, '-e', script])];
  await once(catching.child.stdout, 'data');
  const caught = once(catching.child.stdout, 'data');
  for (const target of [plain, catching]) await signalOwnProcess(target, 'pause');

  expect(await signalOwnProcess(plain, 'interrupt')).toBe(`Process ${plain.pid} has ended.`);
  expect(await plain.exited).toEqual([null, 'SIGINT']);
  expect(await signalOwnProcess(catching, 'interrupt')).toBe(
    `Process ${catching.pid} was resumed and sent SIGINT, and has not ended yet.`,
  );
  expect(String(await caught)).toBe('caught\n');
});

test('a signal that has had no effect is not reported as a success', async () => {
  const target = startChild();
  withoutSignals();
  expect(await Promise.all([signalOwnProcess(target, 'pause'), signalOwnProcess(target, 'kill')])).toEqual([
    expect.stringContaining('has not stopped yet'),
    expect.stringContaining('has not ended yet'),
  ]);
});

test('a later process with the same PID is not signalled', async () => {
  const { pid, start_ticks } = startChild();
  const kill = withoutSignals();
  await expect(signalOwnProcess({ pid, start_ticks: start_ticks - 1 }, 'kill')).rejects.toThrow('has already ended');
  expect(kill).not.toHaveBeenCalled();
});

test.runIf(IS_ROOT)("root does not signal another user's process", async () => {
  const target = startChild(undefined, NOBODY_UID);
  const kill = withoutSignals();
  await expect(signalOwnProcess(target, 'kill')).rejects.toThrow('belongs to another user');
  expect(kill).not.toHaveBeenCalled();
});

test.each([
  ['is the init process', 1],
  ['is benchtop itself', process.pid],
  ['is not a process ID', 0],
  ['is not a process ID', -1],
  ['is not a process ID', Number.NaN],
])('a PID that %s is refused', async (reason, pid) => {
  const kill = withoutSignals();
  const refusal = signalOwnProcess({ pid, start_ticks: readStartTicks(pid) ?? 0 }, 'resume');
  await expect(refusal).rejects.toThrow(reason);
  await expect(refusal).rejects.toBeInstanceOf(BenchtopError);
  expect(kill).not.toHaveBeenCalled();
});
