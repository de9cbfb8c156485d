import type { Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { SampleError } from '../../protocol/attempt.js';
import { oneLine } from '../../util/text.js';
import type { ResponseHeaders } from './response-head.js';

export function decompressorFor(headers: ResponseHeaders): Transform | SampleError | null {
  const encoding = headers['content-encoding']?.toLowerCase();
  if (encoding === undefined) return null;
  // A truncated body is judged by its content, like an uncompressed one.
  if (/^(x-gzip|gzip|deflate)$/.test(encoding)) return createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  if (encoding === 'br') return createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  // Servers also put names of character sets here.
  if (!/zstd|compress|gzip|deflate|\bbr\b/.test(encoding)) return null;
  return {
    kind: 'bad_response',
    message: `the reply is compressed as "${oneLine(encoding, 40)}": add --header 'Accept-Encoding: identity'`,
  };
}

/** Decompresses a body, and stamps the output with the time at which its compressed bytes were read. */
export class Inflater {
  private readonly stampsMs: number[] = [];
  private lastMs = 0;
  private ended: (() => void) | null = null;

  constructor(
    private readonly stream: Transform,
    onBytes: (bytes: Buffer, atMs: number) => void,
    onError: (error: SampleError) => void,
  ) {
    stream.on('data', (bytes: Buffer) => onBytes(bytes, this.stampsMs[0] ?? this.lastMs));
    stream.on('error', ({ message }) =>
      onError({ kind: 'bad_response', message: `the reply cannot be decompressed: ${message}` }),
    );
    stream.on('close', () => this.ended?.());
  }

  push(bytes: Buffer, atMs: number): void {
    if (this.stream.destroyed) return;
    this.stampsMs.push(atMs);
    this.lastMs = atMs;
    this.stream.write(bytes, () => this.stampsMs.shift());
  }

  end(ended: () => void): void {
    this.ended = ended;
    if (this.stream.closed) ended();
    else this.stream.end();
  }

  destroy(): void {
    this.stream.destroy();
  }
}
