import { isIP } from 'node:net';
import type { ApiName } from '../../protocol/plan.js';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~\x80-\xff]*$/;
const PATH = /^\/[!-~]*$/;

export interface Route {
  origin: string;
  host: string;
  port: number;
  /** The TLS server name is empty for an IP address, and `null` without TLS. */
  servername: string | null;
  head: string;
}

export interface ApiRoute extends Route {
  api: ApiName;
}

/** Throws if the path or a header could end its line. The message holds no value, since that may be a secret. */
export function routeTo(
  method: 'GET' | 'POST',
  { origin, path }: { origin: string; path: string },
  headers: Record<string, string>,
): Route {
  const url = new URL(origin);
  const secure = url.protocol === 'https:';
  if (!PATH.test(path)) throw new Error('the path holds characters that a request cannot');
  const all = { host: url.host, connection: 'keep-alive', ...headers };
  const lines = Object.entries(all).map(([name, value]) => {
    if (HEADER_NAME.test(name) && HEADER_VALUE.test(value)) return `${name}: ${value}\r\n`;
    throw new Error(`the header ${JSON.stringify(name)} holds characters that a header cannot`);
  });
  const named = bare(all.host.replace(/:\d+$/, ''));
  return {
    origin,
    host: bare(url.hostname),
    port: Number(url.port || (secure ? 443 : 80)),
    servername: secure ? (isIP(named) ? '' : named) : null,
    head: `${method} ${path} HTTP/1.1\r\n${lines.join('')}`,
  };
}

export function requestBytes({ head }: Route, body: string | null): Buffer {
  if (body === null) return Buffer.from(`${head}\r\n`, 'latin1');
  const length = Buffer.byteLength(body);
  const start = `${head}content-length: ${length}\r\n\r\n`;
  const bytes = Buffer.allocUnsafe(start.length + length);
  bytes.write(body, bytes.write(start, 'latin1'));
  return bytes;
}

function bare(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
