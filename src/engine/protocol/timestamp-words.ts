import { formatShare } from '../util/format.js';
import type { Figures } from './report.js';

const TIMING_SOURCES = {
  kernel: 'from the kernel',
  userspace: 'taken when benchtop read each reply',
  mixed: 'from the kernel for only some replies',
};
/** Fewer merged chunks than this share leave the percentiles up to p99 as they are. */
const NOTABLE_SHARE = 0.01;

/** Returns a line about the times of replies, or `null` if nearly every chunk has the time at which it arrived. */
export function describeTimestamps(figures: Figures & { stages?: Figures[] }): string | null {
  const { timing_source: source, stages = [] } = figures;
  if (!source) return null;
  // The calm stages of a sweep must not hide the one in which benchtop fell behind.
  const parts = stages.length > 1 ? stages : [figures];
  const shares = {
    chunks: Math.max(...parts.map((part) => share(part.merged_chunks, part.ttft_ms.count + part.itl_ms.count))),
    'first chunks': Math.max(...parts.map((part) => share(part.merged_first_chunks, part.ttft_ms.count))),
  };
  const notable = Object.entries(shares).filter(([, value]) => value > NOTABLE_SHARE);
  if (notable.length === 0) return source === 'kernel' ? null : TIMING_SOURCES[source];
  const which = notable.map(([name, value]) => `${formatShare(value)} of ${name}`).join(' and ');
  return `${TIMING_SOURCES[source]}; ${parts.length > 1 ? 'in the worst stage, ' : ''}${which} were read late and have a later time`;
}

function share(merged: number | null | undefined, all: number): number {
  return (merged ?? 0) / Math.max(1, all);
}
