import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { messageOf } from '../util/errors.js';
import type { Batcher, BatchState, Sequence } from './batcher.js';
import { MODEL } from './model.js';
import { beginReply, sendJson } from './reply.js';
import { type Api, HttpError, parseRequest } from './request.js';

const MAX_BODY_BYTES = 8 * 2 ** 20;

/** Serves the batcher over an OpenAI-compatible API. */
export function createSimulatedServer(batcher: Batcher, isLoaded: () => boolean): Server {
  // Timeouts are off, because after a pause they would all fire at once and cut waiting connections.
  return createServer({ keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0 }, (request, response) => {
    route(request, response, batcher, isLoaded()).catch((error: unknown) => {
      const code = error instanceof HttpError ? error.status : 500;
      const type = code < 500 ? 'invalid_request_error' : 'server_error';
      sendJson(response, code, { error: { message: messageOf(error), type, code } });
    });
  });
}

async function route(
  request: IncomingMessage,
  response: ServerResponse,
  batcher: Batcher,
  loaded: boolean,
): Promise<void> {
  if (!loaded) throw new HttpError(503, 'The simulated model is loading.');
  const endpoint = `${request.method} ${request.url?.split('?')[0]}`;
  switch (endpoint) {
    case 'GET /health':
      return sendJson(response, 200, { status: 'ok' });
    case 'GET /metrics':
      return void response
        .writeHead(200, { 'content-type': 'text/plain; version=0.0.4' })
        .end(metricsPage(batcher.state()));
    case 'GET /v1/models':
      return sendJson(response, 200, {
        object: 'list',
        data: [{ id: MODEL.id, object: 'model', owned_by: 'benchtop', max_model_len: MODEL.contextTokens }],
      });
    case 'POST /v1/chat/completions':
      return complete('chat', await readBody(request), response, batcher);
    case 'POST /v1/completions':
      return complete('completions', await readBody(request), response, batcher);
    default:
      throw new HttpError(404, `There is no ${endpoint}.`);
  }
}

function complete(api: Api, body: string, response: ServerResponse, batcher: Batcher): void {
  const request = parseRequest(api, body);
  const { promptTokens, outputTokens } = request;
  const sequence: Sequence = { promptTokens, outputTokens, onToken: beginReply(request, response) };
  response.on('close', () => batcher.abort(sequence));
  if (!response.destroyed) batcher.submit(sequence);
}

async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // An oversized body is read to its end all the same, so that the client gets the error and not a reset.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw new HttpError(413, 'The body is larger than 8 MiB.');
  return Buffer.concat(chunks).toString();
}

/** Formats the load under vLLM's metric names. */
function metricsPage({ running, waiting, cacheTokens }: BatchState): string {
  const gauges = {
    'vllm:num_requests_running': running,
    'vllm:num_requests_waiting': waiting,
    'vllm:kv_cache_usage_perc': cacheTokens / MODEL.cacheTokens,
  };
  return Object.entries(gauges)
    .map(([name, value]) => `# TYPE ${name} gauge\n${name}{engine="0",model_name="${MODEL.id}"} ${value}\n`)
    .join('');
}
