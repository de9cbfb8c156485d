// This is the iteration writer process. However it is stopped, it first writes what has been sent.
import { setTimeout as sleep } from 'node:timers/promises';
import { context } from 'zeromq';
import type { ServerLoad } from '../../protocol/metrics.js';
import { fileCause, messageOf } from '../../util/errors.js';
import { removeRuntimeDir } from '../../util/runtime-dir.js';
import { LineFile } from './line-file.js';
import type { WriterMessage, WriterSettings } from './messages.js';
import { QUEUE_FRAMES, Receiver } from './receiver.js';

const PROGRESS_INTERVAL_MS = 500;
const DRAIN_TICK_MS = 50;
/** The quiet period is longer than a sender's reconnect interval. */
const QUIET_TICKS = 5;
const DRAIN_LIMIT_MS = 5000;
/** A busier event loop means that frames are still queued. */
const BUSY_SHARE = 0.9;

const stopRequested = new Promise<void>((resolve) => {
  for (const event of ['message', 'disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, () => resolve());
  if (!process.connected) resolve();
});
await main(JSON.parse(process.argv[2] ?? '') as WriterSettings);

async function main({ file, sockets, ownFolder }: WriterSettings): Promise<void> {
  const receivers: Receiver[] = [];
  let exitCode = 0;
  try {
    const lines = openFile(file);
    context.maxSockets = Math.max(context.maxSockets, sockets.length);
    for (const spec of sockets) receivers.push(new Receiver(spec));
    for (const receiver of receivers) await bind(receiver);
    await serve(receivers, lines);
  } catch (error) {
    await send({ type: 'error', cause: messageOf(error) });
    exitCode = 1;
  }
  // An exit with a receive pending would abort the process.
  for (const receiver of receivers) receiver.close();
  if (ownFolder !== null && !process.connected) removeRuntimeDir(ownFolder);
  process.exit(exitCode);
}

function openFile(path: string): LineFile {
  const cannotWrite = (error: unknown): string => `cannot write ${path}: ${fileCause(error)}`;
  let reported = false;
  try {
    // Reading goes on after a failed write, because a sender that nobody reads may block.
    return new LineFile(path, (error) => {
      if (!reported) void send({ type: 'error', cause: cannotWrite(error) });
      reported = true;
    });
  } catch (error) {
    throw new Error(cannotWrite(error));
  }
}

function bind(receiver: Receiver): Promise<void> {
  return receiver.bind().catch((error: unknown) => {
    throw new Error(`cannot listen at ${receiver.spec.path}: ${fileCause(error)}`);
  });
}

async function serve(receivers: Receiver[], lines: LineFile): Promise<void> {
  const receiving = Promise.all(receivers.map((receiver) => receiver.receive((line) => lines.add(line))));
  void send({ type: 'ready' });
  let reportedFrames = 0;
  const reporting = setInterval(() => {
    if (total(receivers, 'frames') !== reportedFrames) void report(receivers, lines);
    reportedFrames = total(receivers, 'frames');
  }, PROGRESS_INTERVAL_MS);
  await Promise.race([stopRequested, receiving]);
  await drain(receivers);
  clearInterval(reporting);
  for (const receiver of receivers) receiver.close();
  await receiving;
  lines.close();
  await report(receivers, lines);
}

/** Waits until the senders have fallen silent. Past the limit, only what may have been queued before is still read. */
async function drain(receivers: Receiver[]): Promise<void> {
  const deadlineMs = performance.now() + DRAIN_LIMIT_MS;
  const queuedUpTo = receivers.map(({ frames }) => frames + QUEUE_FRAMES);
  for (let quietTicks = 0; quietTicks < QUIET_TICKS; ) {
    const before = receivers.map(({ frames }) => frames);
    const loop = performance.eventLoopUtilization();
    await sleep(DRAIN_TICK_MS);
    const moving = receivers.filter(({ frames }, index) => frames !== before[index]);
    quietTicks = moving.length === 0 ? quietTicks + 1 : 0;
    const behind =
      performance.eventLoopUtilization(loop).utilization > BUSY_SHARE &&
      moving.some((receiver) => receiver.frames < (queuedUpTo[receivers.indexOf(receiver)] ?? 0));
    if (performance.now() > deadlineMs && !behind) return;
  }
}

function report(receivers: Receiver[], { written }: LineFile): Promise<void> {
  const loads = receivers.flatMap((receiver): [string | null, ServerLoad][] => {
    const load = receiver.takeLoad();
    return load ? [[receiver.spec.sender, load]] : [];
  });
  return send({ type: 'progress', counts: { written, malformed: total(receivers, 'malformed') }, loads });
}

function total(receivers: Receiver[], count: 'frames' | 'malformed'): number {
  return receivers.reduce((sum, receiver) => sum + receiver[count], 0);
}

/** A failed send is ignored, because the parent may be dead. */
function send(message: WriterMessage): Promise<void> {
  return new Promise((resolve) => process.send?.(message, undefined, undefined, () => resolve()));
}
