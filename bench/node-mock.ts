// The server of mock-server.c as most people would write it, with Node's `http`. It takes the same arguments and keeps
// the same notes. Node sends what is written in one turn together, so a reply with no delay leaves in one piece.

import { writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from './clock.js';

const WORDS = ' the| of| and| to| a|,|.| model| server| token| latency|ing| 4| with| for| each|\n\n| 模型'.split('|');
const MODEL = 'bench/mock';

const [port, chunks = 0, firstMs = 0, gapMs = 0] = process.argv.slice(2, 6).map(Number);
const notes: string[] = [];
let [serials, streams, peakStreams] = [0, 0, 0];

async function stream(response: ServerResponse): Promise<void> {
  const [serial, readMs] = [serials++, nowMs()];
  peakStreams = Math.max(peakStreams, ++streams);
  const head = { id: `chatcmpl-${serial}`, object: 'chat.completion.chunk', created: 1_800_000_000, model: MODEL };
  const send = (rest: object): boolean => response.write(`data: ${JSON.stringify({ ...head, ...rest })}\n\n`);
  const sendDelta = (delta: object, reason: string | null = null): boolean =>
    send({ choices: [{ index: 0, delta, logprobs: null, finish_reason: reason }] });
  response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
  const timesMs = [];
  let lateMs = 0;
  for (let index = 0; index < chunks; index++) {
    const waitMs = index === 0 ? firstMs : gapMs;
    const dueMs = nowMs() + waitMs;
    if (waitMs > 0) await sleep(waitMs);
    if (index === 0) sendDelta({ role: 'assistant', content: '' });
    timesMs.push(nowMs());
    lateMs += nowMs() - dueMs;
    sendDelta({ content: index === 0 ? `#${serial}:` : WORDS[(serial + index * 7) % WORDS.length] });
  }
  sendDelta({ content: '' }, 'length');
  send({ choices: [], usage: { prompt_tokens: 128, total_tokens: 128 + chunks, completion_tokens: chunks } });
  response.end('data: [DONE]\n\n');
  streams--;
  notes.push(`${[serial, readMs, readMs, timesMs[0], timesMs.at(-1), lateMs / chunks].join(' ')}\n`);
}

const server = createServer({ noDelay: true }, (request, response) => {
  if (request.method === 'POST') request.resume().on('end', () => stream(response));
  else response.end(JSON.stringify({ object: 'list', data: [{ id: MODEL, object: 'model' }] }));
}).listen(port, '127.0.0.1', () => console.log((server.address() as AddressInfo).port));

process.on('SIGTERM', () => {
  writeFileSync(process.argv[6] ?? '', notes.join(''));
  const { user, system } = process.cpuUsage();
  console.log(JSON.stringify({ peakStreams, cpuS: (user + system) / 1e6 }));
  process.exit();
});
