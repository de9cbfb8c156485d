import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import type { Row } from '../../../../src/engine/protocol/dataset.js';
import type { OpenAiPlan } from '../../../../src/engine/protocol/plan.js';
import { HttpTarget } from '../../../../src/engine/targets/http/http-target.js';
import { mockServer } from '../../../support/servers.js';

const PLAN: OpenAiPlan = {
  kind: 'openai',
  urls: [],
  api: 'chat',
  api_key_env: null,
  headers: {},
  header_env: {},
  extra_body: {},
  max_tokens: null,
  ignore_eos: false,
  stream: true,
};

export const CLOSING_HEAD = 'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n';

export function targetAt(url: string, plan: Partial<OpenAiPlan> = {}, model: string | null = 'mock') {
  const host = { discovered: vi.fn(), warn: vi.fn(), lost: vi.fn(), runCommand: vi.fn() };
  const target = new HttpTarget({ ...PLAN, urls: [url], ...plan }, { name: model, inCommand: false }, host);
  onTestFinished(() => target.close());
  const endpoint = { worker: 'w0', url, socket: null, port: null, remote: true };
  let sample = 0;
  return {
    target,
    host,
    endpoint,
    probe: () => target.probe(endpoint, new AbortController().signal),
    issue: (row: Row = { input: 'hi' }) => target.issue({ sample: sample++, attempt: 1, row, endpoint }),
  };
}

/** What the target makes of one body. */
export async function replyTo(body: string | Buffer, status = 200, headers = {}) {
  const { url } = await mockServer((response) => response.writeHead(status, headers).end(body));
  return targetAt(url).issue();
}

/** A server on loopback that speaks no HTTP of its own. `answer` is called at the start of each request. */
export async function rawServer(answer: (socket: Socket, index: number) => unknown) {
  const sockets: Socket[] = [];
  let requests = 0;
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket);
    socket.on('error', () => undefined);
    socket.on('data', (bytes) => /^(POST|GET) /.test(bytes.toString('latin1', 0, 5)) && answer(socket, requests++));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, sockets, requests: () => requests };
}

export function chunked(body: string | Buffer, last = true) {
  const head = `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${Buffer.byteLength(body).toString(16)}\r\n`;
  return Buffer.concat([head, body, last ? '\r\n0\r\n\r\n' : '\r\n'].map((part) => Buffer.from(part)));
}

/** Gives the client a turn after each piece, so that each is a read of its own. */
export async function writeApart(socket: Socket, pieces: Buffer[]) {
  for (const piece of pieces) {
    socket.write(piece);
    await turn();
    await turn();
  }
}

/** Repeats a piece until the client leaves or `maxBytes` are written, and resolves with the bytes written. */
export async function flood(socket: Socket, piece: string, maxBytes: number) {
  const block = Buffer.alloc(piece.length * Math.ceil(2 ** 18 / piece.length), piece);
  let bytes = 0;
  for (; bytes < maxBytes && !socket.destroyed; bytes += block.length)
    await new Promise((resolve) => socket.write(block, resolve));
  socket.end();
  return bytes;
}
