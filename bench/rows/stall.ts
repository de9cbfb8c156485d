import { setTimeout as sleep } from 'node:timers/promises';
import { takeReply } from '../agreement.js';
import { until } from '../clock.js';
import type { Meter, Usage } from '../meter.js';
import { median, quantile, short, whole } from '../numbers.js';
import { descendants, readText } from '../proc.js';
import { type Row, verdictOf } from '../row.js';
import { expectEveryChunk, readChunkTimes, readOutputs, runAgainstMock } from '../session.js';

const STREAMS = 256;
const SCRIPT = { chunks: 16, firstMs: 60, gapMs: 60 };
const STALL_MS = 10;
const EVERY_MS = 50;

export const stall: Row = {
  name: 'stall',
  needs: [],
  async *measure(rig) {
    const samples = STREAMS * rig.size(8, 3);
    const session = await runAgainstMock(
      rig,
      SCRIPT,
      ['--concurrency', STREAMS, '--samples', samples, '--events-csv'],
      runWithStalls,
    );
    expectEveryChunk(session, samples, SCRIPT);
    const [replies, chunkTimes] = [session.served.replies(), readChunkTimes(session.folder)];
    const errorsMs = readOutputs(session.folder).flatMap(({ id, output }) => {
      const measuredMs = gapsOf(chunkTimes.get(String(id)) ?? []);
      return gapsOf(takeReply(replies, output).chunkMs).map((gapMs, at) => Math.abs(gapMs - Number(measuredMs[at])));
    });
    const [medianMs, p99Ms] = [median(errorsMs), quantile(errorsMs, 0.99)];
    const { stalls } = session.usage;
    yield {
      row: `error of gaps of ${SCRIPT.gapMs} ms, ${STREAMS} streams, engine stopped ${STALL_MS} ms in every ${EVERY_MS}`,
      measured: `median ${short(medianMs)} ms, p99 ${short(p99Ms)} ms`,
      baseline: `the server's clock; ${whole(errorsMs.length)} gaps, ${stalls} stops`,
      target: 'p99 under 1 ms',
      verdict: verdictOf(p99Ms < 1, stalls * EVERY_MS > (session.report.duration_s * 1000) / 2),
      data: { medianMs, p99Ms, samples, stalls },
    };
  },
};

function gapsOf(timesMs: number[]): number[] {
  return timesMs.slice(1).map((timeMs, at) => timeMs - Number(timesMs[at]));
}

async function runWithStalls(meter: Meter): Promise<Usage & { stalls: number }> {
  const [usage, stalls] = await Promise.all([meter.run(), meter.started().then(({ pid }) => stallEngine(pid))]);
  return { ...usage, stalls };
}

/** Stops the engine beneath this process again and again until it has ended, and returns how often. */
async function stallEngine(root: number): Promise<number> {
  const isEngine = (pid: number): boolean => readText(`/proc/${pid}/cmdline`).includes('/engine.js');
  const pid = await until('the engine to start', () => descendants(root).find(isEngine));
  let stalls = 0;
  for (; isEngine(pid); stalls++) {
    process.kill(pid, 'SIGSTOP');
    await sleep(STALL_MS);
    if (isEngine(pid)) process.kill(pid, 'SIGCONT');
    await sleep(EVERY_MS - STALL_MS);
  }
  return stalls;
}
