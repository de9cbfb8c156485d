import { rmSync } from 'node:fs';
import { short, whole } from '../numbers.js';
import { runWithPss } from '../pss.js';
import { type Row, verdictOf } from '../row.js';
import { expectEveryChunk, runAgainstMock } from '../session.js';

const SCRIPT = { chunks: 32, firstMs: 0, gapMs: 0 };
/** How much longer a sample of the large run may take, for noise and deeper indexes. */
const LINEAR_MARGIN = 1.2;
const GOAL = { mb: 200, secondsPerMillion: 175 };

export const memory: Row = {
  name: 'memory',
  needs: [],
  async *measure(rig) {
    const few = rig.size(100_000, 4000);
    const wallsS = [];
    for (const samples of [few, few * 10]) {
      const session = await runAgainstMock(rig, SCRIPT, ['--concurrency', 64, '--samples', samples], runWithPss);
      expectEveryChunk(session, samples, SCRIPT);
      rmSync(session.folder, { recursive: true });
      const { peaks, wallS, cpuS } = session.usage;
      const loadS = session.report.duration_s;
      wallsS.push(wallS);
      yield {
        row: `summed peak PSS, ${whole(samples)} samples of ${SCRIPT.chunks} tokens`,
        measured: `${short(peaks.summedMb)} MB in ${peaks.processes.length} processes; ${short(wallS)} s, ${short(loadS)} s of it under load`,
        baseline: `the server took ${short(session.served.cpuS)} s of CPU`,
        target: `under ${GOAL.mb} MB`,
        verdict: verdictOf(peaks.summedMb < GOAL.mb),
        data: { ...peaks, samples, wallS, loadS, cpuS },
      };
    }
    const [fewS = Number.NaN, manyS = Number.NaN] = wallsS;
    const perMillionS = (manyS * 1e6) / (few * 10);
    yield {
      row: 'time for a million samples, report included',
      measured: `${short(perMillionS)} s`,
      target: `under ${GOAL.secondsPerMillion} s`,
      verdict: verdictOf(perMillionS < GOAL.secondsPerMillion),
      data: { perMillionS },
    };
    yield {
      row: 'time for ten times the samples',
      measured: `${short(manyS / fewS)} ×`,
      target: `linear: at most ${10 * LINEAR_MARGIN} ×`,
      verdict: verdictOf(manyS / fewS <= 10 * LINEAR_MARGIN),
      data: { wallsS },
    };
  },
};
