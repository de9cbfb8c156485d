import { stripVTControlCharacters } from 'node:util';
import { oneLine } from '../util/text.js';
import { ErrorLineReader, GPU_OUT_OF_MEMORY, type ReadLine } from './error-lines.js';
import type { Cause } from './messages.js';

/** A process that runs this long after an error has survived it. torchrun gives its other ranks 30 s. */
const MAX_GAP_MS = 60_000;
/** A process has also survived if this many ordinary lines follow. A launcher prints many as it exits. */
const MAX_LINES_AROUND_REFERRAL = 200;
/** Without a launcher, only the rest of the error's own message may follow it. */
const MAX_MESSAGE_LINES = 8;
const MAX_MESSAGE_MS = 1000;
const MAX_KEPT_ERRORS = 64;
const MAX_LINE_LENGTH = 4000;

interface SeenError extends ReadLine {
  atMs: number;
}

interface Failure {
  /** Errors after the first referral result from the shutdown, and are left out. */
  errors: SeenError[];
  referral: SeenError | null;
  lastAtMs: number;
  linesSince: number;
  lastLineAtMs: number;
  /** torchrun's banner names the rank that failed first. */
  rootRank: { rank: string | null; signal: string | null } | null;
}

interface FoundCause {
  cause: Cause | null;
  gpuOutOfMemory: Cause | null;
  referred: boolean;
}

/** Finds the fatal error in a tree's output, in bounded memory. */
export class CauseFinder {
  private readonly reader = new ErrorLineReader();
  private failure: Failure | null = null;

  watch(lines: string[], atMs: number): void {
    if (this.failure !== null && !isRecent(this.failure, atMs)) this.failure = null;
    if (this.failure === null && !this.reader.mayHoldError(lines)) return;
    for (const raw of lines) {
      const cut = raw.slice(0, MAX_LINE_LENGTH);
      const line = this.reader.read(cut.includes('\x1b') ? stripVTControlCharacters(cut) : cut);
      if (line.kind === 'error' || line.kind === 'referral' || line.kind === 'side-effect') this.add({ ...line, atMs });
      else if (this.failure !== null) follow(this.failure, line, atMs);
    }
  }

  /** `diedMs` is when the first process ended, on the clock given to `watch`. */
  finish(diedMs: number): FoundCause {
    const { failure } = this;
    if (failure === null || !isRecent(failure, diedMs)) return { cause: null, referred: false, gpuOutOfMemory: null };
    const referred = failure.referral !== null;
    const outOfMemory = failure.errors.findLast(({ text }) => GPU_OUT_OF_MEMORY.test(text));
    const cause = referred || !keptPrinting(failure) ? (outOfMemory ?? causeOf(failure)) : undefined;
    return { cause: quoted(cause), referred, gpuOutOfMemory: quoted(outOfMemory) };
  }

  private add(error: SeenError): void {
    const { failure: last } = this;
    const belongs =
      last !== null &&
      isRecent(last, error.atMs) &&
      (error.kind !== 'error' || last.referral !== null || !keptPrinting(last));
    // A server that keeps losing clients must not keep an old error alive.
    if (belongs && error.kind === 'side-effect') return;
    const failure = (belongs && last) || { errors: [], referral: null, rootRank: null };
    this.failure = Object.assign(failure, { lastAtMs: error.atMs, linesSince: 0, lastLineAtMs: error.atMs });
    if (error.kind === 'referral') this.failure.referral ??= error;
    else if (failure.referral === null || failure.errors.length === 0)
      this.failure.errors = [...failure.errors, error].slice(-MAX_KEPT_ERRORS);
  }
}

function follow(failure: Failure, { kind, text }: ReadLine, atMs: number): void {
  if (kind === 'ordinary') {
    failure.linesSince++;
    failure.lastLineAtMs = atMs;
  }
  if (failure.referral === null) return;
  if (text.startsWith('Root Cause (first observed failure)')) failure.rootRank = { rank: null, signal: null };
  if (failure.rootRank === null) return;
  failure.rootRank.rank ??= /^rank\s*: (\d+)/.exec(text)?.[1] ?? null;
  failure.rootRank.signal ??= /^traceback : Signal \d+ \((\w+)\)/.exec(text)?.[1] ?? null;
}

function isRecent({ lastAtMs, linesSince }: Failure, atMs: number): boolean {
  return atMs - lastAtMs <= MAX_GAP_MS && linesSince <= MAX_LINES_AROUND_REFERRAL;
}

function keptPrinting({ linesSince, lastAtMs, lastLineAtMs }: Failure): boolean {
  return linesSince > MAX_MESSAGE_LINES || lastLineAtMs - lastAtMs > MAX_MESSAGE_MS;
}

/** Picks the last error, as in a Python exception chain. Under torchrun, it picks from the rank that failed first. */
function causeOf({ errors, referral, rootRank, lastAtMs }: Failure): Cause | undefined {
  const real = errors.filter(({ kind }) => kind === 'error');
  const { rank = null, signal = null } = rootRank ?? {};
  // A rank aborts itself after an error, such as an NCCL timeout. Other signals come without an error.
  if (signal !== null && (signal !== 'SIGABRT' || real.length === 0))
    return {
      text: `rank ${rank} got ${signal}${signal === 'SIGKILL' ? ' (out of host memory?)' : ''}`,
      atMs: lastAtMs,
    };
  const ofRank = real.findLast(({ prefix }) => prefix.includes(`[rank${rank}]`));
  return ofRank ?? real.at(-1) ?? errors.at(-1) ?? referral ?? undefined;
}

function quoted(error: Cause | undefined): Cause | null {
  return error === undefined ? null : { text: oneLine(error.text, 500), atMs: error.atMs };
}
