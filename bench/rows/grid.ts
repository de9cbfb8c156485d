import { mockCommand } from '../mock.js';
import { short, whole } from '../numbers.js';
import { runWithPss } from '../pss.js';
import type { Rig } from '../rig.js';
import { type Row, verdictOf } from '../row.js';
import { readOutputs, runSession } from '../session.js';

const SCRIPT = { chunks: 16, firstMs: 1, gapMs: 0 };
const SAMPLES = 100;
const RESTART_GOAL_S = 1;
/** How much more a configuration may cost in the larger grid, for noise. */
const LINEAR_MARGIN = 1.3;

interface GridRun {
  count: number;
  wallS: number;
  peakMb: number;
  /** The times from the last reply of a configuration to the first request of the next, in rising order. */
  gapsS: number[];
}

export const grid: Row = {
  name: 'grid',
  needs: [],
  async *measure(rig) {
    const most = rig.size(200, 40);
    const [small, large] = [await runGrid(rig, most / 4), await runGrid(rig, most)];
    const [median = Number.NaN, worst = Number.NaN] = [large.gapsS[most >> 1], large.gapsS.at(-1)];
    yield {
      row: `time between two configurations, with the mock's restart, in a grid of ${most}`,
      measured: `median ${short(median)} s, worst ${short(worst)} s`,
      target: `under ${RESTART_GOAL_S} s`,
      verdict: verdictOf(worst < RESTART_GOAL_S),
    };
    const isLinear = (key: 'wallS' | 'peakMb'): boolean => large[key] <= LINEAR_MARGIN * 4 * small[key];
    const describe = ({ wallS, peakMb }: GridRun): string => `${short(wallS)} s and ${whole(peakMb)} MB`;
    yield {
      row: `time and peak PSS of ${small.count} and ${large.count} configurations of ${SAMPLES} requests`,
      measured: `${describe(small)}, then ${describe(large)}`,
      target: `at most ${LINEAR_MARGIN} × in proportion`,
      verdict: verdictOf(isLinear('wallS') && isLinear('peakMb')),
    };
  },
};

async function runGrid(rig: Rig, count: number): Promise<GridRun> {
  const flags = ['--grid', `n=1..${count}`, '--env', 'N={n}', '--samples', SAMPLES, '--output-tokens', SCRIPT.chunks];
  const command = mockCommand(rig, SCRIPT, '{port}', rig.newPath('notes'));
  const startMs = performance.now();
  const { folder, report, usage } = await runSession(
    rig,
    [...flags, '--tokenizer', 'none', '--', ...command],
    runWithPss,
  );
  const wallS = (performance.now() - startMs) / 1000;
  const ranked = report.configs?.filter(({ rank }) => rank !== null).length;
  if (ranked !== count || report.samples.completed !== count * SAMPLES)
    throw new Error(`The report ranks ${ranked} configurations, with ${report.samples.completed} requests.`);
  return { count, wallS, peakMb: usage.peaks.togetherMb, gapsS: gapsBetweenStagesS(folder) };
}

function gapsBetweenStagesS(folder: string): number[] {
  const spans: { fromS: number; toS: number }[] = [];
  for (const { stage, sent_at, latency_ms } of readOutputs(folder)) {
    const { fromS = sent_at, toS = 0 } = spans[stage] ?? {};
    spans[stage] = { fromS, toS: Math.max(toS, sent_at + latency_ms / 1000) };
  }
  return spans
    .slice(1)
    .map(({ fromS }, index) => fromS - (spans[index]?.toS ?? 0))
    .sort((a, b) => a - b);
}
