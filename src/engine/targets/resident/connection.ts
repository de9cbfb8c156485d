import type { Socket } from 'node:net';
import type { Reply } from '../../protocol/attempt.js';
import type { Endpoint, Readiness } from '../../protocol/endpoint.js';
import { nowMs } from '../../util/clock.js';
import { codeOf, messageOf } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { ABORTED, type SampleAttempt, type TargetHost } from '../target.js';
import { type ReplyPart, ResidentReply } from './reply.js';

/** Tracks the requests on the connection to one worker instance. Subclasses add a protocol. */
export abstract class ResidentConnection {
  /** An aborted attempt stays listed until the worker ends it, so a retry never gets its reply. */
  private readonly outstanding = new Map<string, ResidentReply[]>();
  private broken: string | null = null;
  private streams = false;

  constructor(
    protected readonly socket: Socket,
    protected readonly endpoint: Endpoint,
    private readonly host: TargetHost,
  ) {
    socket.on('data', (bytes: Buffer) => this.read(bytes, nowMs()));
    socket.on('error', (error) => this.markBroken(`its connection broke (${codeOf(error) ?? error.message})`));
    socket.on('end', () => this.markBroken('it closed its connection'));
  }

  abstract prepare(signal: AbortSignal): Promise<Readiness>;

  protected abstract encode(job: SampleAttempt): string | Buffer;

  /** Throws an error whose message is a clause if the worker violates the protocol. */
  protected abstract decode(bytes: Buffer, atMs: number): void;

  issue(job: SampleAttempt): Promise<Reply> {
    const request = this.encode(job);
    const id = String(job.sample);
    return new Promise((resolve) => {
      const reply = new ResidentReply(nowMs(), resolve);
      if (this.broken !== null) return reply.fail({ kind: 'worker_died', message: this.broken });
      this.outstanding.set(id, [...(this.outstanding.get(id) ?? []), reply]);
      this.socket.write(request);
    });
  }

  abort(sample: number): void {
    this.outstanding.get(String(sample))?.at(-1)?.fail(ABORTED);
  }

  /** Returns `null` for an unknown sample, and until this worker has streamed a reply. */
  progress(sample: number): number | null {
    const reply = this.outstanding.get(String(sample))?.at(-1);
    return this.streams && reply?.open ? reply.chunks : null;
  }

  close(): void {
    this.broken ??= 'the session has ended';
    for (const reply of [...this.outstanding.values()].flat()) reply.fail(ABORTED);
    this.socket.destroy();
  }

  protected deliver(id: string, part: ReplyPart, atMs: number): void {
    const attempts = this.outstanding.get(id) ?? [];
    const [reply] = attempts;
    if (reply === undefined)
      throw new Error(`it answered the id ${oneLine(id, 40)}, which was not waiting for an answer`);
    this.streams ||= part.chunk !== null;
    reply.take(part, atMs);
    if (part.end === null) return;
    attempts.shift();
    if (attempts.length === 0) this.outstanding.delete(id);
  }

  protected reportLost(reason: string): void {
    this.host.lost(this.endpoint, reason);
  }

  private read(bytes: Buffer, atMs: number): void {
    try {
      if (this.broken === null) this.decode(bytes, atMs);
    } catch (error) {
      this.markBroken(messageOf(error));
    }
  }

  /** The socket stays open, because closing it would make the worker exit, which would hide the reason. */
  private markBroken(reason: string): void {
    if (this.broken !== null) return;
    this.broken = reason;
    this.reportLost(reason);
    for (const reply of [...this.outstanding.values()].flat()) reply.fail({ kind: 'worker_died', message: reason });
    this.outstanding.clear();
  }
}
