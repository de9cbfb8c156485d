import { Connection } from './connection.js';
import { decompressorFor, Inflater } from './inflater.js';
import { MAX_DOCUMENT_BYTES } from './reply-reader.js';
import { httpError } from './response-head.js';
import { requestBytes, routeTo } from './route.js';
import { locate } from './url.js';

/** A plain HTTP server may meet a TLS handshake with silence. */
const CONNECT_TIMEOUT_MS = 10_000;
const PROBE_TIMEOUT_MS = 15_000;

export interface GetResponse {
  status: number;
  body: string;
}

/** Sends a GET on its own connection. It rejects if there is no response, and truncates an endless body. */
export async function get(
  address: string,
  apiPath: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<GetResponse> {
  const route = routeTo('GET', locate(address, apiPath), headers);
  const connection = new Connection(route);
  const pieces: Buffer[] = [];
  let [status, size] = [0, 0];
  let inflater = null as Inflater | null;
  let timer: NodeJS.Timeout | undefined;
  let giveUp = (): void => undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const take = (bytes: Buffer): void => {
        size += bytes.length;
        if (size > MAX_DOCUMENT_BYTES) resolve();
        else pieces.push(bytes);
      };
      giveUp = (): void => reject(httpError('HTTP_NO_ANSWER', 'there was no answer in time'));
      signal.addEventListener('abort', giveUp);
      timer = setTimeout(() => reject(httpError('HTTP_CONNECT_TIMEOUT')), CONNECT_TIMEOUT_MS);
      connection.send(requestBytes(route, null), {
        sending: () => {
          clearTimeout(timer);
          timer = setTimeout(giveUp, PROBE_TIMEOUT_MS);
        },
        head: (given, responseHeaders) => {
          status = given;
          const decompressor = decompressorFor(responseHeaders);
          if (decompressor === null || 'kind' in decompressor) return;
          inflater = new Inflater(decompressor, take, ({ message }) => reject(new Error(message)));
        },
        body: (bytes, start, end) => {
          const copy = Buffer.from(bytes.subarray(start, end));
          if (inflater) inflater.push(copy, connection.readMs);
          else take(copy);
        },
        waiting: () => undefined,
        ended: (error) => (error ? reject(error) : inflater ? inflater.end(resolve) : resolve()),
      });
    });
    return { status, body: new TextDecoder().decode(Buffer.concat(pieces)) };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
    inflater?.destroy();
    connection.discard();
  }
}
