import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { fixture } from './box.js';

/** The words that make `run` start the scripted server. */
export function scripted(...flags: (string | number)[]) {
  return ['--', process.execPath, fixture('scripted-server.mjs'), '--port', '{port}', ...flags.map(String)];
}

export interface Seen {
  url: string;
  headers: IncomingMessage['headers'];
  body: Record<string, unknown>;
}

export function sse(...events: unknown[]) {
  return events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
}

export function token(content: string, finish: string | null = null) {
  return { choices: [{ delta: { content }, finish_reason: finish }] };
}

export const GOOD_STREAM = sse(
  token('a'),
  token('b', 'stop'),
  { choices: [], usage: { prompt_tokens: 3, completion_tokens: 2 } },
  '[DONE]',
);

/** A reply to a prompt of 100 tokens. Like vLLM, it leaves out a `cached` of 0. */
export function cachedStream(cached: number) {
  const details = cached > 0 && { prompt_tokens_details: { cached_tokens: cached } };
  const usage = { prompt_tokens: 100, completion_tokens: 2, ...details };
  return sse(token('a'), token('b', 'stop'), { choices: [], usage }, '[DONE]');
}

/** vLLM's page of metrics, with its counters of the prefix cache. */
export function vllmMetrics({ queries, hits }: { queries: number; hits: number }) {
  return `vllm:num_requests_waiting 0\nvllm:prefix_cache_queries_total ${queries}\nvllm:prefix_cache_hits_total ${hits}\n`;
}

/** A server on loopback, in the test's own process, that lists `models` and answers samples and `/tokenize` as told. */
export async function mockServer(
  answer: (response: ServerResponse, seen: Seen, index: number) => unknown = (response) => response.end(GOOD_STREAM),
  models = ['mock'],
  tokenize: (response: ServerResponse, seen: Seen) => unknown = (response) => response.writeHead(404).end(),
  metrics?: () => string,
) {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    if (metrics && request.url === '/metrics') return void response.end(metrics());
    if (request.method === 'GET') {
      const listing = request.url?.endsWith('/v1/models');
      response.writeHead(listing ? 200 : 404).end(JSON.stringify({ data: models.map((id) => ({ id })) }));
      return;
    }
    const text = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (text === '') return;
    const seen = { url: request.url ?? '', headers: request.headers, body: JSON.parse(text) };
    if (seen.url.includes('/tokenize')) await tokenize(response, seen);
    else await answer(response, seen, requests.push(seen) - 1);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => {
    server.closeAllConnections();
    return new Promise<void>((resolve) => server.close(() => resolve()));
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, server, close };
}
