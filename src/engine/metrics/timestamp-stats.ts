import type { EndedSample } from '../protocol/attempt.js';
import type { TimestampFigures } from '../protocol/report.js';

export interface MergeCounts {
  count: number;
  /** Those that got the time of a later chunk, because one late read took both. */
  merged: number;
}

/** Adds up where the times of replies came from, and how many chunks lost their own time. */
export class TimestampStats {
  readonly chunks: MergeCounts = { count: 0, merged: 0 };
  readonly firstChunks: MergeCounts = { count: 0, merged: 0 };
  private source: Required<TimestampFigures>['timing_source'] = null;

  add({ timing_source: source = null, chunk_ms, merged_chunks, merged_first_chunks }: EndedSample): void {
    if (source !== null) this.source = (this.source ?? source) === source ? source : 'mixed';
    this.chunks.count += chunk_ms.length;
    this.chunks.merged += merged_chunks ?? 0;
    this.firstChunks.count += Math.min(1, chunk_ms.length);
    this.firstChunks.merged += merged_first_chunks ?? 0;
  }

  figures(): TimestampFigures {
    // Only the kernel's timestamps show a merge.
    const isKnown = this.source === 'kernel' || this.source === 'mixed';
    return {
      timing_source: this.source,
      merged_chunks: isKnown ? this.chunks.merged : null,
      merged_first_chunks: isKnown ? this.firstChunks.merged : null,
    };
  }
}
