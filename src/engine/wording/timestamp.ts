import type { TimestampFigures } from '../protocol/report.js';

const TIMING_SOURCES = {
  userspace: 'taken when benchtop read each chunk, so timings read high while it is busy',
  mixed: 'from the kernel for only some replies, so timings may read high while benchtop is busy',
};

/** Returns a line about the times of replies, or `null` if they are the kernel's, as usual. */
export function describeTimestamps({ timing_source: source }: TimestampFigures): string | null {
  return !source || source === 'kernel' ? null : TIMING_SOURCES[source];
}
