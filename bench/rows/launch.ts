import { nowMs, until } from '../clock.js';
import { Meter } from '../meter.js';
import { withMock } from '../mock.js';
import { median, short } from '../numbers.js';
import { readText } from '../proc.js';
import type { Rig } from '../rig.js';
import { type Figure, type Row, verdictOf } from '../row.js';
import { headless, runAgainstMock } from '../session.js';
import { DASHBOARD, openTerminal } from '../terminal.js';

const SCRIPT = { chunks: 32, firstMs: 20, gapMs: 20 };
const NAME = 'launch';

export const launch: Row = {
  name: 'launch',
  needs: ['tmux'],
  async *measure(rig) {
    const repeats = [];
    for (let left = rig.size(3, 1); left > 0; left--) {
      const bareS = (await new Meter(rig, [process.execPath, '-e', '']).run()).wallS;
      const requestS = await toFirstRequestS(rig);
      repeats.push({ bareS, requestS, ...(await withMock(rig, SCRIPT, (url) => watchedSession(rig, url))) });
    }
    const baseline = `Node.js starts and ends in ${short(median(repeats.map(({ bareS }) => bareS)))} s`;
    const figure = (row: string, timesS: number[], goalS: number): Figure => ({
      row,
      measured: `${short(median(timesS))} s`,
      baseline,
      target: `under ${goalS} s`,
      verdict: verdictOf(median(timesS) < goalS),
      data: { medianS: median(timesS), timesS },
    });
    const requestS = repeats.map((each) => each.requestS);
    const frameS = repeats.map((each) => each.frameS);
    const statusS = repeats.flatMap((each) => each.statusS);
    yield figure('launch to first request', requestS, 0.4);
    yield figure('launch to first frame', frameS, 1);
    yield figure('`status --tmux` with a live session', statusS, 0.2);
  },
};

async function toFirstRequestS(rig: Rig): Promise<number> {
  const { served, usage } = await runAgainstMock(rig, { ...SCRIPT, gapMs: 0 }, ['--samples', 8], headless);
  return (Math.min(...[...served.replies().values()].map(({ readMs }) => readMs)) - usage.startedMs) / 1000;
}

async function watchedSession(rig: Rig, url: string): Promise<{ frameS: number; statusS: number[] }> {
  const meter = new Meter(rig, rig.benchtop('run', '--url', url, '--name', NAME, '--duration', '2m'));
  const { tmux, recordPath } = openTerminal(rig, meter);
  const frameMs = await until('the first frame', () => readText(recordPath).includes(DASHBOARD) && nowMs());
  await tmux.waitFor('RUNNING');
  const statusS = [];
  for (let left = 3; left > 0; left--) {
    const { wallS, output } = await new Meter(rig, rig.benchtop('status', '--tmux')).run();
    if (!new RegExp(`^${NAME} \\d+%`).test(output)) throw new Error(`status --tmux printed ${JSON.stringify(output)}.`);
    statusS.push(wallS);
  }
  await new Meter(rig, rig.benchtop('cancel')).run();
  const { startedMs } = await meter.ended();
  tmux.kill();
  return { frameS: (frameMs - startedMs) / 1000, statusS };
}
