import { MAX_REPLY_BYTES, MAX_REPLY_SIZE } from '../resident/reply.js';

const END_OF_LIST = -1;

export interface Prediction {
  id: string;
  status: number;
  reason: string;
  more: boolean | null;
  body: Buffer;
}

export interface Frame {
  code: number;
  message: string;
  predictions: Prediction[];
}

/** A parser yields the number of bytes that it needs next, and is resumed with them. */
type Parser<T> = Generator<number, T, Buffer>;

/** Decodes TorchServe frames field by field, because they have no overall length. */
export class FrameReader {
  private pieces: Buffer[] = [];
  private buffered = 0;
  private frameBytes = 0;
  private parser = readFrame();
  private step = this.parser.next();

  constructor(private readonly onFrame: (frame: Frame, bytes: number, atMs: number) => void) {}

  /** Throws at bytes that cannot be a frame. The reader is unusable after that. */
  push(bytes: Buffer, atMs: number): void {
    this.pieces.push(bytes);
    this.buffered += bytes.length;
    for (;;) {
      if (this.step.done) {
        this.onFrame(this.step.value, this.frameBytes, atMs);
        this.frameBytes = 0;
        this.parser = readFrame();
        this.step = this.parser.next();
        continue;
      }
      const needed = this.step.value;
      if (this.frameBytes + needed > MAX_REPLY_BYTES)
        throw new Error(`it sent a frame that is over ${MAX_REPLY_SIZE}, or is not TorchServe's`);
      if (needed > this.buffered) return;
      this.step = this.parser.next(this.take(needed));
    }
  }

  private take(count: number): Buffer {
    const [first] = this.pieces;
    const all = first !== undefined && this.pieces.length === 1 ? first : Buffer.concat(this.pieces);
    this.pieces = [all.subarray(count)];
    this.buffered -= count;
    this.frameBytes += count;
    return all.subarray(0, count);
  }
}

function* readFrame(): Parser<Frame> {
  const frame: Frame = { code: yield* readInt(), message: yield* readText(), predictions: [] };
  for (let length = yield* readInt(); length !== END_OF_LIST; length = yield* readInt()) {
    const id = (yield checked(length)).toString();
    // The content type is of no use: most handlers leave it empty.
    yield* readBytes();
    const status = yield* readInt();
    const reason = yield* readText();
    let more: boolean | null = null;
    for (let headers = checked(yield* readInt()); headers > 0; headers--) {
      const [name, value] = [yield* readText(), yield* readText()];
      if (name === 'ts_stream_next') more = value === 'true';
    }
    frame.predictions.push({ id, status, reason, more, body: yield* readBytes() });
  }
  return frame;
}

function* readInt(): Parser<number> {
  return (yield 4).readInt32BE();
}

function* readBytes(): Parser<Buffer> {
  return yield checked(yield* readInt());
}

function* readText(): Parser<string> {
  return (yield* readBytes()).toString();
}

function checked(length: number): number {
  if (length < 0) throw new Error(`it sent a frame that is not TorchServe's, with the length ${length}`);
  return length;
}
