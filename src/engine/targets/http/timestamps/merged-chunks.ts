import type { Reply } from '../../../protocol/attempt.js';

/** What a read can tell about the packets that it took. */
export interface LastRead {
  /** The read came later than a batch would have made it. */
  readonly wasLate: boolean;
  takeMergedSegments(): number;
}

interface ReplySoFar {
  chunks: number;
  endsWithChunk: boolean;
  settledMs: number | null;
}

/**
 * Counts the chunks of one reply that got the time of a later packet, because a late read took both. The kernel says how
 * many packets a read took but not where they ended, so the chunks are taken to be spread evenly over them. A
 * packet that the server sent twice counts twice.
 */
export class MergedChunks {
  private seen = 0;
  private count = 0;
  private includesFirst = false;

  add(read: LastRead, { chunks, endsWithChunk, settledMs }: ReplySoFar): void {
    const added = chunks - this.seen;
    const isFirst = this.seen === 0;
    this.seen = chunks;
    // Nearly every read is one chunk and needs no system call. The first is checked, since the head may be with it.
    if (added === 1 && endsWithChunk && !isFirst) return;
    const segments = read.takeMergedSegments();
    // What a timely read takes together is a burst from the server.
    if (!read.wasLate) return;
    // The events that end a reply follow its last chunk within microseconds.
    const exposed = endsWithChunk || settledMs !== null ? added - 1 : added;
    const merged = Math.min(exposed, Math.ceil((added * segments) / (segments + 1)));
    if (merged <= 0) return;
    this.count += merged;
    this.includesFirst ||= isFirst;
  }

  noteIn(reply: Reply): void {
    reply.mergedChunks = this.count;
    reply.mergedFirstChunks = Number(this.includesFirst);
  }
}
