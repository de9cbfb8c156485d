import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { short, whole } from '../numbers.js';
import { runWithPss } from '../pss.js';
import { type Row, verdictOf } from '../row.js';
import { expectEveryChunk, runAgainstMock } from '../session.js';

/** A reply takes long enough for all conversations to be in flight at once. */
const SCRIPT = { chunks: 32, firstMs: 500, gapMs: 20 };
const TURNS = 20;
/** The words in a user's turn. The first is the default, for which the memory has a target. */
const WORDS = [128, 512, 2048];
const GOAL_MB = 400;
/** How much more a further byte may cost in the largest run, for noise. */
const LINEAR_MARGIN = 1.3;

export const conversations: Row = {
  name: 'conversations',
  needs: [],
  async *measure(rig) {
    const count = rig.size(1000, 100);
    const runs: { sentMb: number; cpuS: number }[] = [];
    for (const words of WORDS) {
      const load = ['--turns', TURNS, '--concurrency', count, '--samples', count * TURNS];
      const flags = [...load, '--input-tokens', words, '--tokenizer', 'none'];
      const session = await runAgainstMock(rig, SCRIPT, flags, runWithPss);
      expectEveryChunk(session, count * TURNS, SCRIPT);
      const { peaks, cpuS } = session.usage;
      runs.push({ sentMb: sentMbOf(session.folder), cpuS });
      rmSync(session.folder, { recursive: true });
      if (words !== WORDS[0]) continue;
      yield {
        row: `summed peak PSS, ${whole(count)} simultaneous conversations of ${TURNS} turns`,
        measured: `${short(peaks.summedMb)} MB, with ${whole(session.served.peakStreams)} streams at most`,
        target: `under ${GOAL_MB} MB`,
        verdict: verdictOf(peaks.summedMb < GOAL_MB, session.served.peakStreams === count),
        data: peaks,
      };
    }
    const [lower = Number.NaN, upper = Number.NaN] = runs
      .slice(1)
      .map(
        ({ sentMb, cpuS }, index) => (1000 * (cpuS - (runs[index]?.cpuS ?? 0))) / (sentMb - (runs[index]?.sentMb ?? 0)),
      );
    yield {
      row: `CPU for each further MB of history, at ${runs.map(({ sentMb }) => whole(sentMb)).join(', ')} MB sent`,
      measured: `${short(lower)} ms, then ${short(upper)} ms`,
      target: `linear: the second at most ${LINEAR_MARGIN} × the first`,
      verdict: verdictOf(upper <= LINEAR_MARGIN * lower),
      data: { runs },
    };
  },
};

/** A turn's input is sent with it and with each later turn, and its reply with each later one. */
function sentMbOf(folder: string): number {
  let bytes = 0;
  for (const line of readFileSync(join(folder, 'outputs.jsonl'), 'utf8').trimEnd().split('\n')) {
    const { input, output, turn } = JSON.parse(line);
    bytes += JSON.stringify(input).length * (TURNS - turn) + output.length * (TURNS - turn - 1);
  }
  return bytes / 1e6;
}
