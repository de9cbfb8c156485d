import { dieWithParent } from '../../processes/libc.js';
import { monotonicMs } from '../../util/clock.js';
import type { ReadDepth } from '../gpu/source.js';
import { HostMeter } from '../host/host-meter.js';
import { GpuReader } from './gpu-reader.js';
import {
  type ChildMessage,
  type ChildSettings,
  type ParentMessage,
  pollIntervalMs,
  type Subsample,
} from './messages.js';

main(JSON.parse(process.argv[2] ?? '') as ChildSettings);

function main(settings: ChildSettings): void {
  // A process that is stuck in the driver never sees its pipe close, so the kernel has to end it.
  dieWithParent();
  if (process.ppid !== settings.parentPid) exit();
  const gpus = new GpuReader(settings, send);
  const machine = new HostMeter(settings.parentPid, settings.withTrees, settings.hostIntervalMs);
  // Reading the host is asynchronous, and nothing may overtake it.
  let queue = Promise.resolve();
  const enqueue = (task: () => void | Promise<void>): void => {
    queue = queue.then(task);
  };
  const batch: Subsample[] = [];
  const subsample = (depth: ReadDepth): Subsample => ({
    type: 'subsample',
    gpus: gpus.read(depth),
    monotonicMs: monotonicMs(),
  });
  const fullSubsample = (): Subsample => ({ ...subsample('full'), details: gpus.details(), earlier: batch.splice(0) });
  const endReading = async (then?: () => void): Promise<void> => {
    send({ machine: await machine.read(), ...fullSubsample() }, then);
  };
  const open = async (): Promise<void> => {
    // The listing has already read the GPUs, and a driver can be slow.
    const listed = { gpus: gpus.open(), monotonicMs: monotonicMs(), details: gpus.details() };
    send({ type: 'subsample', ...listed, machine: await machine.read() });
  };

  let ticks = 0;
  let waiting = false;
  let timer: NodeJS.Timeout | undefined;
  const tick = async (): Promise<void> => {
    if (++ticks % settings.subsamples === 0) await endReading();
    else if (settings.batched) batch.push(subsample('load'));
    else send(subsample('processes'));
    waiting = false;
  };
  const tickSoon = (): void => {
    if (!waiting) enqueue(tick);
    waiting = true;
  };
  const startTicking = (idle: boolean): void => {
    clearInterval(timer);
    timer = setInterval(tickSoon, pollIntervalMs(settings, idle));
  };
  enqueue(() => open().then(() => startTicking(settings.idle)));
  process.on('message', (message: ParentMessage) =>
    enqueue(() => {
      if (message.type === 'probe') return send({ ...fullSubsample(), probe: message.probe });
      // The promise never settles, so nothing follows the last subsample.
      if (message.type === 'finish') return new Promise(() => void endReading(exit));
      if (message.type === 'idle') return startTicking(message.idle);
      gpus.quarantined.delete(message.part);
      return message.part === 'driver' && !gpus.isOpen ? open() : undefined;
    }),
  );
  process.on('disconnect', exit);
  // Ctrl-C reaches the whole process group, and the parent decides what it means.
  process.on('SIGINT', () => {});
}

function send(message: ChildMessage, then?: () => void): void {
  process.send?.(message, undefined, undefined, then);
}

function exit(): never {
  process.exit(0);
}
