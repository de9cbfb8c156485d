import { createServer, type Server } from 'node:http';
import { json } from 'node:stream/consumers';
import type { HttpPage } from '../../protocol/endpoint.js';

/** Serves a Unix socket through which the tokenizer's process reaches the `/tokenize` of a server on a node. */
export function serveTokenize(socketPath: string, tokenize: (fields: object) => Promise<HttpPage>): Server {
  const server = createServer((request, response) => {
    json(request)
      .then((fields) => tokenize(fields as object))
      .then(({ status, body }) => response.writeHead(status).end(body))
      .catch(() => response.destroy());
  });
  // If the socket cannot be made, the tokenizer's process says that /tokenize did not answer.
  return server
    .on('error', () => undefined)
    .listen(socketPath)
    .unref();
}
