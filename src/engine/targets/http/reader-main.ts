// A reader thread. It sends the requests that it is given, and stamps their replies on the session's clock.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { adoptClock, nowMs } from '../../util/clock.js';
import { ReplyMemory } from '../reply-memory.js';
import { Descriptors } from './descriptors.js';
import { LocalReader } from './reader.js';
import type { EndedExchange, ReaderEvent, ReaderRequest, ThreadStart } from './reader-messages.js';

const TICK_MS = 100;

const port = parentPort as MessagePort;
const { clockOffsetMs, cells, memorySteps, number } = workerData as ThreadStart;
adoptClock(clockOffsetMs);
const reader = new LocalReader(new Descriptors(cells, number), new ReplyMemory(memorySteps, number), () =>
  tell({ type: 'short' }),
);
const endings: EndedExchange[] = [];
let tickMs = nowMs();
const ticker = setInterval(tick, TICK_MS);

function tell(news: ReaderEvent): void {
  port.postMessage(news);
}

function flush(): void {
  if (endings.length > 0) tell({ type: 'ended', endings: endings.splice(0) });
}

function tick(): void {
  const lateMs = Math.max(0, nowMs() - tickMs - TICK_MS);
  tickMs = nowMs();
  const chunks = new Float64Array(2 * reader.exchanges.size);
  let at = 0;
  for (const [sample, exchange] of reader.exchanges) {
    chunks[at++] = sample;
    chunks[at++] = exchange.chunks;
  }
  tell({ type: 'tick', chunks, lateMs });
}

port.on('message', (order: ReaderRequest) => {
  if (order.type === 'send') {
    const { sample, route, json } = order;
    reader.send(sample, route, json, (reply, resentLate) => {
      // The other sockets that are ready are read first.
      if (endings.push([sample, reply, resentLate]) === 1) setImmediate(flush);
    });
  } else if (order.type === 'abort') reader.abort(order.sample);
  else if (order.type === 'drop-idle') reader.dropIdle();
  else {
    clearInterval(ticker);
    void reader.close();
    flush();
    process.exit();
  }
});
tell({ type: 'ready' });
