// This is a reader thread. It sends requests, and stamps their replies on the session's clock.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { adoptClock, nowMs } from '../../util/clock.js';
import { ReplyMemory } from '../reply-memory.js';
import { Descriptors } from './descriptors.js';
import { LocalReader, type ReaderEvent, type ReaderRequest, type SampleReply, type ThreadStart } from './reader.js';

const TICK_MS = 100;

const port = parentPort as MessagePort;
const { clockOffsetMs, cells, memorySteps, number } = workerData as ThreadStart;
adoptClock(clockOffsetMs);
const reader = new LocalReader(new Descriptors(cells, number), new ReplyMemory(memorySteps, number), () =>
  post({ type: 'out-of-descriptors' }),
);
const replies: SampleReply[] = [];
let tickMs = nowMs();
const ticker = setInterval(tick, TICK_MS);

function post(event: ReaderEvent): void {
  port.postMessage(event);
}

function flush(): void {
  if (replies.length > 0) post({ type: 'ended', replies: replies.splice(0) });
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
  post({ type: 'tick', chunks, lateMs });
}

port.on('message', (request: ReaderRequest) => {
  if (request.type === 'send') {
    const { sample, route, json } = request;
    reader.send(sample, route, json, (reply, resentLate) => {
      // Other ready sockets are read before the replies are posted.
      if (replies.push([sample, reply, resentLate]) === 1) setImmediate(flush);
    });
  } else if (request.type === 'abort') reader.abort(request.sample);
  else if (request.type === 'drop-idle') reader.dropIdle();
  else {
    clearInterval(ticker);
    void reader.close();
    flush();
    process.exit();
  }
});
post({ type: 'ready' });
