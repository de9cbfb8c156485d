import { oneLine } from '../../util/text.js';

/** Names are in lower case, and the values of a repeated header are joined with commas. */
export type ResponseHeaders = Record<string, string | undefined>;

const STATUS_LINE = /^HTTP\/1\.([01]) ([1-9]\d\d)(?: [^\r]*)?$/;
const SOME_STATUS_LINE = 'HTTP/1.1 200';
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it refuses
const FIELD_LINE = /^([\w!#$%&'*+.^`|~-]+):([^\x00-\x08\x0a-\x1f\x7f]*)$/;

type HttpCode = `HTTP_${'INVALID' | 'HEAD_SIZE' | 'CUT' | 'CONNECT_TIMEOUT' | 'NO_ANSWER'}`;

export function httpError(code: HttpCode, message: string = code): Error {
  return Object.assign(new Error(message), { code });
}

export function invalid(what: string, text: string): Error {
  return httpError('HTTP_INVALID', `${what} is "${oneLine(text, 60)}"`);
}

/** Refuses another protocol by its first bytes, since it may never send a line break. */
export function checkStatusStart(start: string): void {
  const known = start.slice(0, SOME_STATUS_LINE.length);
  if (!STATUS_LINE.test(known + SOME_STATUS_LINE.slice(known.length))) throw invalid('its first line', start);
}

export function splitField(line: string): [string, string] {
  const match = FIELD_LINE.exec(line);
  if (match === null) throw invalid('a header', line);
  return [(match[1] as string).toLowerCase(), (match[2] as string).trim()];
}

export class ResponseHead {
  readonly status: number;
  readonly headers: ResponseHeaders = Object.create(null);
  private readonly isHttp10: boolean;

  constructor(statusLine: string) {
    const [, minor, status] = STATUS_LINE.exec(statusLine) ?? [];
    if (status === undefined || status === '101') throw invalid('its first line', statusLine);
    this.status = Number(status);
    this.isHttp10 = minor === '0';
  }

  get persistent(): boolean {
    const { connection = '' } = this.headers;
    return this.isHttp10 ? /(^|,)\s*keep-alive\s*(,|$)/i.test(connection) : !/(^|,)\s*close\s*(,|$)/i.test(connection);
  }

  add(line: string): void {
    const [key, value] = splitField(line);
    const before = this.headers[key];
    this.headers[key] = before === undefined ? value : `${before},${value}`;
  }

  /** The length is infinite if the body ends with the connection. */
  bodyLength(): number | 'chunked' {
    const { 'content-length': length, 'transfer-encoding': coding } = this.headers;
    if (length !== undefined && coding) throw httpError('HTTP_INVALID', 'it has both a length and a transfer coding');
    if (length !== undefined && !/^0*\d{1,15}$/.test(length)) throw invalid('its length', length);
    if (this.status === 204 || this.status === 304) return 0;
    if (coding && /(^|,)[ \t]*chunked$/i.test(coding)) return 'chunked';
    return length === undefined ? Number.POSITIVE_INFINITY : Number(length);
  }
}
