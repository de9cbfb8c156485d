import type { SampleError } from '../../protocol/attempt.js';
import { codeOf, messageOf } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { asNumber, isRecord } from '../../util/values.js';
import { serverMessage } from '../json.js';
import type { ResponseHeaders } from './response-head.js';

export const NO_DESCRIPTORS: SampleError = {
  kind: 'client_limit',
  message: 'benchtop, not the server, ran out of file descriptors: raise `ulimit -n`, or lower the load',
};
const LONGEST_RETRY_AFTER_MS = 300_000;
const NO_PORTS = {
  kind: 'client_limit',
  message: 'this machine, not the server, ran out of local ports: lower the load',
};

const NETWORK: Record<string, SampleError> = {
  ECONNREFUSED: { kind: 'connection_refused', message: 'the connection was refused' },
  ENOTFOUND: { kind: 'unreachable', message: 'the host name is unknown' },
  EAI_AGAIN: { kind: 'unreachable', message: 'the host name could not be looked up' },
  EHOSTUNREACH: { kind: 'unreachable', message: 'there is no route to the host' },
  ENETUNREACH: { kind: 'unreachable', message: 'there is no route to the network' },
  ETIMEDOUT: { kind: 'unreachable', message: 'the connection timed out' },
  HTTP_CONNECT_TIMEOUT: { kind: 'unreachable', message: 'connecting, or the TLS handshake, timed out' },
  ECONNRESET: { kind: 'connection_reset', message: 'the server reset the connection' },
  EPIPE: { kind: 'connection_reset', message: 'the server closed the connection while the request was sent' },
  HTTP_CUT: { kind: 'connection_reset', message: 'the server closed the connection before the end of its reply' },
  HTTP_HEAD_SIZE: { kind: 'bad_response', message: "the reply's headers passed 16 KiB" },
  EMFILE: NO_DESCRIPTORS,
  ENFILE: { kind: 'client_limit', message: 'this machine ran out of file descriptors: lower the load' },
  ENOBUFS: { kind: 'client_limit', message: 'this machine ran out of memory for sockets: lower the load' },
  EADDRNOTAVAIL: NO_PORTS,
  EADDRINUSE: NO_PORTS,
};

export function networkFailure(thrown: unknown): SampleError {
  // A name may have several addresses, and its IPv6 one often fails only because this machine has no IPv6.
  const error: unknown = thrown instanceof AggregateError ? (thrown.errors.find(isIpv4) ?? thrown.errors[0]) : thrown;
  const code = codeOf(error) ?? '';
  const message = oneLine(messageOf(error));
  if (/CERT|SSL|TLS|SIGNATURE|^EPROTO$|^INVALID_(CA|PURPOSE)$/.test(code))
    return { kind: 'tls', message: `TLS failed: ${message}` };
  if (code === 'HTTP_INVALID') return { kind: 'bad_response', message: `the reply is not valid HTTP: ${message}` };
  if (code === 'EADDRNOTAVAIL' && !isIpv4(error))
    return { kind: 'client_limit', message: 'this machine has no IPv6 address, or ran out of local ports' };
  return NETWORK[code] ?? { kind: 'connection_error', message };
}

function isIpv4(error: unknown): boolean {
  return !(isRecord(error) && String(error.address).includes(':'));
}

export function httpFailure(status: number, body: string, headers: ResponseHeaders = {}): SampleError {
  const { location, 'retry-after': wait } = headers;
  const kind = `http_${status}`;
  if (status < 400 && location) return { kind, message: `it redirects to ${oneLine(location)}` };
  const message = serverMessage(body) || `HTTP ${status} with an empty body`;
  if (!wait) return { kind, message };
  return { kind, message: `${message} (Retry-After: ${oneLine(wait, 40)})`, retryAfterMs: parseRetryAfter(wait) };
}

function parseRetryAfter(value: string): number | undefined {
  const seconds = asNumber(value);
  const waitMs = seconds === undefined ? Date.parse(value) - Date.now() : seconds * 1000;
  return waitMs > 0 ? Math.min(waitMs, LONGEST_RETRY_AFTER_MS) : undefined;
}
