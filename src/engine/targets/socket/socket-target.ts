import type { Socket } from 'node:net';
import { GPU_OUT_OF_MEMORY } from '../../processes/error-lines.js';
import type { SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import type { Endpoint, Readiness } from '../../protocol/endpoint.js';
import { MAX_DEPTH, stringifyExact } from '../../util/json-exact.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { parseJson, TOO_DEEP, tokenCount } from '../json.js';
import { ResidentConnection } from '../resident/connection.js';
import { MAX_REPLY_BYTES, MAX_REPLY_SIZE, type ReplyEnd, type ReplyPart } from '../resident/reply.js';
import { ResidentTarget } from '../resident/resident-target.js';
import type { SampleAttempt } from '../target.js';

const NEWLINE = 0x0a;

export class SocketTarget extends ResidentTarget {
  readonly capabilities = CAPABILITIES.socket;
  protected connection(socket: Socket, endpoint: Endpoint): ResidentConnection {
    return new LineConnection(socket, endpoint, this.host);
  }
}

class LineConnection extends ResidentConnection {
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

export function parseLine(bytes: Buffer): { id: number; part: ReplyPart } | null {
  const line = bytes.toString();
  if (line.trim() === '') return null;
  const bad = (flaw: string): Error => new Error(`it sent a line ${flaw}: ${oneLine(line, 120)}`);
  const message = parseJson(line);
  if (message === TOO_DEEP) throw bad(`that is nested over ${MAX_DEPTH} levels deep`);
  if (!isRecord(message)) throw bad('that is not a JSON object');
  const { id, chunk = null, error = null } = message;
  if (typeof id !== 'number') throw bad('without the number of a request as its "id"');
  if (chunk !== null && typeof chunk !== 'string') throw bad('whose "chunk" is not a string');
  const end = error !== null ? { error: workerError(error) } : chunk === null ? endOf(message) : null;
  return { id, part: { bytes: bytes.length, chunk: chunk === null ? null : Buffer.from(chunk), end } };
}

function endOf({ output = null, input_tokens, output_tokens }: Record<string, unknown>): ReplyEnd {
  return {
    output: output === null ? undefined : Buffer.from(asText(output)),
    inputTokens: tokenCount(input_tokens) ?? undefined,
    outputTokens: tokenCount(output_tokens) ?? undefined,
  };
}

function workerError(error: unknown): SampleError {
  const text = asText(error);
  // A whole traceback has its cause at the end.
  const cause = text.startsWith('Traceback') ? text.slice(text.trimEnd().lastIndexOf('\n') + 1) : text;
  return {
    kind: GPU_OUT_OF_MEMORY.test(text) ? 'cuda_oom' : 'worker_error',
    message: oneLine(cause, 500) || 'the worker gave no message',
  };
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
