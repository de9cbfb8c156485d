import type { Socket } from 'node:net';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import { stringifyExact } from '../../util/json-exact.js';
import type { Endpoint, Readiness } from '../../workers/endpoint.js';
import { ResidentConnection } from '../resident/connection.js';
import { MAX_REPLY_BYTES, MAX_REPLY_SIZE } from '../resident/reply.js';
import { ResidentTarget } from '../resident/resident-target.js';
import type { SampleAttempt } from '../target.js';
import { parseLine } from './lines.js';

const NEWLINE = 0x0a;

/** Serves samples through resident processes that take and answer JSON lines. */
export class SocketTarget extends ResidentTarget {
  readonly capabilities = CAPABILITIES.socket;
  protected link(socket: Socket, endpoint: Endpoint): ResidentConnection {
    return new LineLink(socket, endpoint, this.host);
  }
}

class LineLink extends ResidentConnection {
  private unfinished: Buffer[] = [];
  private unfinishedBytes = 0;

  async prepare(): Promise<Readiness> {
    return { state: 'ready' };
  }

  protected encode({ sample, row }: SampleAttempt): string {
    return `${stringifyExact({ id: sample, input: row.input ?? null })}\n`;
  }

  protected decode(bytes: Buffer, atMs: number): void {
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      this.keep(bytes.subarray(start, end));
      const line = parseLine(Buffer.concat(this.unfinished));
      this.unfinished = [];
      this.unfinishedBytes = 0;
      start = end + 1;
      if (line !== null) this.deliver(String(line.id), line.part, atMs);
    }
    this.keep(bytes.subarray(start));
  }

  private keep(piece: Buffer): void {
    this.unfinishedBytes += piece.length;
    if (this.unfinishedBytes > MAX_REPLY_BYTES) throw new Error(`it sent a line longer than ${MAX_REPLY_SIZE}`);
    this.unfinished.push(piece);
  }
}
