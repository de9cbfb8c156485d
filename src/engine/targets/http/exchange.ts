import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { nowMs } from '../../util/clock.js';
import { API_ADAPTERS } from '../apis/adapters.js';
import { type ReplyMemory, Reservation } from '../reply-memory.js';
import { ABORTED } from '../target.js';
import type { Connection, RequestListener } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import { NO_DESCRIPTORS, networkFailure } from './failures.js';
import { decompressorFor, Inflater } from './inflater.js';
import { ReplyReader } from './reply-reader.js';
import type { ResponseHeaders } from './response-head.js';
import { type ApiRoute, requestBytes } from './route.js';
import { MergedChunks } from './timestamps/merged-chunks.js';

/** The body may continue this long after the API's last event before the connection is dropped. */
const LINGER_MS = 100;
/** After an error status, the body only adds a message. */
const ERROR_BODY_MS = 1000;
/** A stale connection fails within a round trip. After a longer silence the server had the request. */
const STALE_WITHIN_MS = 250;
/** Without this wait, requests that can get no connection would fail the whole queue at once. */
const CLIENT_LIMIT_MS = 100;
/** A server may refuse a request that is longer than this before it has read all of it. */
const BIG_REQUEST_LENGTH = 64 * 1024;

/** `resentLate` means that the server dropped the request after a silence, so the reply's times include that wait. */
export type OnReply = (reply: Reply, resentLate: boolean) => void;

/** Takes one request from getting a connection to its single call of `done`. */
export class Exchange implements RequestListener {
  private readonly isBig: boolean;
  private resentLate = false;
  private connection: Connection | null = null;
  private reader: ReplyReader | null = null;
  private inflater: Inflater | null = null;
  private sentMs: number | null = null;
  private readonly merged = new MergedChunks();
  private finished = false;
  private lingering = false;
  private deadline: NodeJS.Timeout | undefined;

  constructor(
    private readonly connections: ConnectionPool,
    private readonly memory: ReplyMemory,
    private readonly route: ApiRoute,
    private json: string,
    private readonly done: OnReply,
  ) {
    this.isBig = json.length > BIG_REQUEST_LENGTH;
  }

  get chunks(): number {
    return this.reader?.chunks ?? 0;
  }

  start(): void {
    // By the second try, other threads have closed their idle connections.
    if (!this.send()) this.after(CLIENT_LIMIT_MS, () => this.send() || this.finish(NO_DESCRIPTORS));
  }

  abort(): void {
    this.finish(ABORTED);
  }

  sending(atMs: number): void {
    if (!this.resentLate) this.sentMs = atMs;
  }

  head(status: number, headers: ResponseHeaders): void {
    // A request that has been answered is never resent, and a long history need not stay in memory.
    this.json = '';
    this.reader = new ReplyReader(
      API_ADAPTERS[this.route.api].newDecoder(),
      status,
      headers,
      new Reservation(this.memory),
    );
    if (status >= 300) this.after(ERROR_BODY_MS, () => this.finish(null));
    const decompressor = decompressorFor(headers);
    if (decompressor === null) return;
    if ('kind' in decompressor) this.finish(decompressor);
    else {
      const take = (bytes: Buffer, atMs: number): void => {
        this.reader?.push(bytes, atMs);
        this.waiting();
      };
      this.inflater = new Inflater(decompressor, take, (error) => this.finish(error));
    }
  }

  body(bytes: Buffer, start: number, end: number): void {
    if (this.connection === null) return;
    const atMs = this.connection.readMs;
    if (this.inflater) this.inflater.push(Buffer.from(bytes.subarray(start, end)), atMs);
    else this.reader?.push(bytes, atMs, start, end);
  }

  waiting(): void {
    this.countMergedChunks();
    if (this.reader === null || this.reader.settledMs === null || this.lingering || this.finished) return;
    this.lingering = true;
    this.inflater?.destroy();
    this.after(LINGER_MS, () => this.finish(null));
  }

  ended(error: Error | null): void {
    const { connection } = this;
    const broken = error && networkFailure(error);
    const atMs = connection && error === null ? connection.readMs : nowMs();
    this.countMergedChunks();
    if (broken?.kind === 'connection_reset' && connection?.mayBeStale) this.resend(connection);
    else if (broken?.kind === 'client_limit') this.after(CLIENT_LIMIT_MS, () => this.finish(broken));
    else if (this.inflater) this.inflater.end(() => this.finish(broken, atMs));
    else this.finish(broken, atMs);
  }

  private send(): boolean {
    this.connection ??= this.connections.take(this.route);
    this.connection?.send(requestBytes(this.route, this.json), this);
    return this.connection !== null;
  }

  /** A kept-alive connection that the server had closed is no failure of the request. A new one is never stale. */
  private resend(stale: Connection): void {
    this.resentLate = this.sentMs !== null && nowMs() - this.sentMs > STALE_WITHIN_MS;
    this.connection = this.connections.renew(stale, this.route);
    this.send();
  }

  private countMergedChunks(): void {
    const socket = this.connection?.stampedSocket;
    if (socket && this.reader) this.merged.add(socket, this.reader);
  }

  private after(waitMs: number, act: () => void): void {
    clearTimeout(this.deadline);
    this.deadline = setTimeout(act, waitMs);
  }

  private finish(broken: SampleError | null, atMs = nowMs()): void {
    if (this.finished) return;
    this.finished = true;
    clearTimeout(this.deadline);
    this.inflater?.destroy();
    const { sentMs, connection } = this;
    this.connection = null;
    const reply: Reply = this.reader?.end(sentMs, atMs, broken) ?? { ...emptyReply(atMs, broken), sentMs };
    if (this.reader) reply.timingSource = connection?.hasKernelTimes ? 'kernel' : 'userspace';
    if (reply.timingSource === 'kernel') this.merged.noteIn(reply);
    // The unread rest of a big request would corrupt the next one.
    const unread = reply.error !== null && this.isBig;
    if (connection?.reusable && !unread) this.connections.release(connection);
    else if (connection) this.connections.discard(connection);
    this.done(reply, this.resentLate);
  }
}
