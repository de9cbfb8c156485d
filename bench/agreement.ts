import type { Reply, Script, Served } from './mock.js';
import { median, quantile, short } from './numbers.js';
import { readOutputs } from './session.js';

/** How far the samples' timings are from the server's own: medians of absolute errors, unless named otherwise. */
export interface Agreement {
  ttftMs: number;
  ttftP99Ms: number;
  /** The same if the server starts its clock only when it reads the request, which adds its own lateness. */
  ttftFromReadP99Ms: number;
  tpotPercent: number;
  /** Of the time from the request to the last text chunk. */
  lastChunkMs: number;
  /** How far the server was behind its timetable. With no delay it has none. */
  serverLateMs: number | null;
}

export function agreementOf(
  { folder, served }: { folder: string; served: Pick<Served, 'replies'> },
  { chunks, gapMs }: Script,
): Agreement {
  const replies = served.replies();
  const errors = readOutputs(folder).map(({ output, ttft_ms, tpot_ms }) => {
    const reply = takeReply(replies, output);
    const spanMs = tpot_ms * (chunks - 1);
    return {
      ttft: Math.abs(ttft_ms - (reply.firstMs - reply.arrivedMs)),
      fromRead: Math.abs(ttft_ms - (reply.firstMs - reply.readMs)),
      tpot: Math.abs(spanMs / (reply.lastMs - reply.firstMs) - 1) * 100,
      last: Math.abs(ttft_ms + spanMs - (reply.lastMs - reply.arrivedMs)),
      late: reply.lateMs,
    };
  });
  const ttfts = errors.map(({ ttft }) => ttft);
  return {
    ttftMs: median(ttfts),
    ttftP99Ms: quantile(ttfts, 0.99),
    ttftFromReadP99Ms: quantile(
      errors.map(({ fromRead }) => fromRead),
      0.99,
    ),
    tpotPercent: median(errors.map(({ tpot }) => tpot)),
    lastChunkMs: median(errors.map(({ last }) => last)),
    serverLateMs: gapMs > 0 ? median(errors.map(({ late }) => late)) : null,
  };
}

/** Finds the server's reply by the serial with which its text starts. Each can be taken once. */
export function takeReply(replies: Map<number, Reply>, output: string): Reply {
  const serial = Number(/^#(\d+):/.exec(output)?.[1]);
  const reply = replies.get(serial);
  if (!reply) throw new Error(`No reply of the server matches the output ${JSON.stringify(output.slice(0, 40))}.`);
  replies.delete(serial);
  return reply;
}

/** With no delay a whole reply takes about a millisecond, so its last chunk is held to TTFT's bound in place of 1% of TPOT. */
export function agrees({ ttftMs, tpotPercent, lastChunkMs }: Agreement, { gapMs }: Script): boolean {
  return ttftMs < 1 && (gapMs > 0 ? tpotPercent < 1 : lastChunkMs < 1);
}

export function describeAgreement({ ttftMs, tpotPercent, lastChunkMs }: Agreement, { gapMs }: Script): string {
  const rest = gapMs > 0 ? `TPOT by ${short(tpotPercent)}%` : `last chunk by ${short(lastChunkMs)} ms`;
  return `TTFT off by ${short(ttftMs)} ms, ${rest}`;
}
