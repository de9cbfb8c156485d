import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { reduce } from '../../../src/ui/reducers/dashboard.js';
import { press, screenOf } from '../driver.js';
import { dashboardFrame, plain } from '../render.js';
import {
  jobsOn,
  sampleGpu,
  sampleProcess,
  sampleSnapshot,
  sampleStage,
  sampleView,
  sampleWorker,
  sized,
  times,
} from '../sample-view.js';

const SIZES = [
  [40, 24],
  [80, 24],
  [200, 50],
] as const;
const REASON = 'for a GPU with 40 GiB free';
/** Job 0 has failed, 1 and 2 are done, 3 and 4 run, and 5 and 6 wait. */
const GRID: Partial<Snapshot> = {
  ...jobsOn(2),
  model: null,
  samples: { planned: 7, queued: 2, in_flight: 2, completed: 2, failed: 1, cancelled: 0 },
  oldest: times(2, (index) => ({ id: 4 - index, worker: `w${index}`, age_s: 9, chunks: null, progress_percent: 61 })),
  waiting: [{ id: 5, reason: REASON }],
};

test('at 80×24 a job has its state, params, GPU, clock, progress, metric, history and peak', () => {
  const screen = screenOf(sized(80, 24, GRID));
  expect(screen).toMatch(/RUNNING +2 at a time.*\n.* 2\/7 done +1 failed +2 running +2 waiting\n─ 1 Jobs/);
  expect(screen).toMatch(/job +state +lr +seed +GPU +time +progress +loss +peak GiB\n +0 +CUDA OOM +3e-4 +0 /);
  expect(screen).toMatch(/ 3 +running +1e-3 +1 +1 +14:02 +61% +0.9709 +▆▅▄▃▂▁▁▁ +31.0\n/);
  expect(screen).toMatch(/ 5 +waiting +1e-3 +2 +for a GPU with 40 GiB free\n +6 +waiting +3e-4 +3\n/);
});

test('at 40 columns the params and the metric stay, and what a job waits for has a row of its own', () => {
  const screen = screenOf(sized(40, 24, GRID));
  expect(screen).toMatch(/2\/7 done +1 failed\n2 running +2 waiting/);
  expect(screen).toMatch(/ 3 running +1e-3 1 +61% 0.9709\n/);
  expect(screen).toContain(`5 waits ${REASON}`);
  expect(screenOf(sized(40, 24, GRID), '1 g')).toContain('0: CUDA out of memory.');
});

test.each(SIZES)(
  'at %d×%d no word from serving is on the screen, and a reopened queue has no stages',
  (columns, rows) => {
    const view = sized(columns, rows, { ...GRID, stages: [sampleStage(0, 2), sampleStage(1, 2)] });
    for (const keys of ['', '1 j enter', '3 enter', '5', 'X', 'S', 'ctrl-c'])
      expect(screenOf(view, keys).replace('vllm serve', '')).not.toMatch(
        /request|sample|in flight|latency|throughput|tok|stage|p50/i,
      );
  },
);

test('a long command keeps its end, and leaves room for what its job waits for', () => {
  const { view } = press('', sized(80, 24, GRID), `python ${'very/long/'.repeat(9)}train.py --lr 3e-4`);
  expect(plain(dashboardFrame(view))).toMatch(/5 +waiting +….*train.py --lr 3e-4 +for a GPU with 40 GiB free\n/);
});

test('a long table keeps the running jobs in sight, between the last that ended and the next to start', () => {
  expect(screenOf(sized(80, 24, jobsOn(2)))).toMatch(/ of 200.*59 +done.*60 +running.*61 +running.*62 +waiting/s);
});

test('the header says WAITING while no job can start, and a GPU that others have filled is not called shared', () => {
  const screen = screenOf(
    sized(80, 24, {
      ...GRID,
      samples: { planned: 7, queued: 4, in_flight: 0, completed: 2, failed: 1, cancelled: 0 },
      oldest: [],
      workers: [{ ...sampleWorker(0), state: 'idle', in_flight: 0 }],
      gpus: [{ ...sampleGpu(0), processes: [sampleProcess(7)] }],
    }),
  );
  expect(screen).toMatch(/WAITING.*also in use: ana on 0.*w0 +idle.*GPU 0 +used by others/s);
});

test("a worker names the job that has its GPU, also if that is another worker's", () => {
  const workers = times(2, (index) => ({ ...sampleWorker(index), in_flight: 1 - index }));
  const oldest = [{ id: 3, worker: 'w0', age_s: 9, chunks: null, gpus: [0, 1], lenders: ['w1'] }];
  expect(screenOf(sized(80, 24, { ...GRID, workers, oldest }))).toMatch(/w0 .*GPU 0 +job 3 .*\n.*w1 .*GPU 1 +job 3 /);
});

test('the wide layout has a line for each job, and one that has diverged does not flatten the others', () => {
  const screen = screenOf(sized(200, 50, GRID));
  expect(screen).toMatch(/loss +#0 1 +#1 0.9901 +#2 4.254e\+248 \(off scale\) +#3 0.9709 +#4 0.9615/);
  expect(screen).toMatch(/ 3┤.* 0.9615┤.*GPU util/s);
  expect(screenOf(sized(200, 50, jobsOn(2)), '1 k k k k k k k k k 5')).toMatch(/loss +#52 /);
});

test("a job's details have its params, its error and its own chart, or what it waits for", () => {
  const view = sized(80, 40, GRID);
  expect(screenOf(view, '1 g enter')).toMatch(/Job 0.*CUDA OOM.*lr=3e-4 seed=0.*cuda_oom: CUDA out of.*loss\n +3┤/s);
  expect(screenOf(view, '1 G k enter')).toContain(`It is waiting ${REASON}.`);
});

test('the table has the focus once the first snapshot shows that the session runs jobs', () => {
  const focusAfter = (snapshot: Snapshot) =>
    reduce(sampleView({ snapshot: null }), { type: 'data', data: { snapshot } }).ui.focus;
  expect([sampleSnapshot(GRID), sampleSnapshot()].map(focusAfter)).toEqual(['queue', 'workers']);
});
