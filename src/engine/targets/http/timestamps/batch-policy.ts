/** The time from the start of one batch of reads to the next. */
export const BATCH_MS = 2;
const WINDOW_MS = 100;
/** Smaller batches save too few wake-ups to be worth a wait. */
const MIN_READS_PER_BATCH = 4;
/** One read has one stamp, so bytes that follow each other this closely could lose their own time in a batch. */
export const CLOSE_MS = 2 * BATCH_MS;
/** Every reply has a few close reads, such as its head, its usage and its end. */
const CLOSE_READS_PER_REPLY = 6;
/** A server that falls behind and catches up causes some more. */
const MAX_CLOSE_SHARE = 0.05;
/** A closed loop learns of a reply's end half a batch late on average. With replies this long, that costs 0.25%. */
const MIN_REPLY_MS = 200 * BATCH_MS;

/** Decides from the last tenth of a second whether sockets are read in batches, which saves a wake-up for each chunk. */
export class BatchPolicy {
  private batching = false;
  private window = emptyWindow(0);

  /** `gapMs` is the time since that socket's previous bytes or request. It is 0 for a read that had no stamp. */
  noteRead(gapMs: number): void {
    this.window.reads++;
    if (gapMs < CLOSE_MS) this.window.closeReads++;
  }

  /** Each of these segments would have been a close read, had a batch not hidden it. */
  noteMerged(segments: number): void {
    this.window.closeReads += segments;
  }

  noteReply(durationMs: number): void {
    this.window.replies++;
    this.window.replyMs += durationMs;
  }

  shouldBatch(atMs: number): boolean {
    const { startMs, reads, closeReads, replies, replyMs } = this.window;
    if (atMs - startMs < WINDOW_MS) return this.batching;
    const isBusy = (reads / (atMs - startMs)) * BATCH_MS >= MIN_READS_PER_BATCH;
    const areApart = closeReads <= reads * MAX_CLOSE_SHARE + replies * CLOSE_READS_PER_REPLY;
    this.batching = isBusy && areApart && replyMs >= replies * MIN_REPLY_MS;
    this.window = emptyWindow(atMs);
    return this.batching;
  }
}

function emptyWindow(startMs: number): Record<'startMs' | 'reads' | 'closeReads' | 'replies' | 'replyMs', number> {
  return { startMs, reads: 0, closeReads: 0, replies: 0, replyMs: 0 };
}
