import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { NvmlStandIn } from '../../test/support/nvml.js';
import { nowMs, until } from '../clock.js';
import { Meter } from '../meter.js';
import { median, short } from '../numbers.js';
import { readText } from '../proc.js';
import type { Rig } from '../rig.js';
import { type Figure, type Row, verdictOf } from '../row.js';
import { treeCpuS } from '../steady-cost.js';

const GPUS = 8;
const JOBS = 100;
const GOAL = { cpuPercent: 1, startS: 2 };

export const queue: Row = {
  name: 'queue',
  needs: [],
  async *measure(rig) {
    const nvml = new NvmlStandIn();
    rig.onClose(() => nvml.remove());
    Object.assign(rig.env, nvml.env);
    const leaveFree = (free: number | null): void =>
      nvml.script({ gpus: Array.from({ length: GPUS }, (_, id) => (id === free ? {} : { usedMb: 75_000, util: 90 })) });
    leaveFree(null);
    const startsPath = rig.newPath('starts');
    // A job notes when it started, and ends once the benchmark has filled its GPU again.
    const job = ['sh', '-c', 'date +%s%3N >> "$0"; sleep 1', startsPath];
    const meter = new Meter(rig, rig.benchtop('run', '--detach', '--wait', '--samples', JOBS, '--', ...job));
    const ended = meter.run();
    const { pid } = await meter.started();
    const starts = (): number[] => readText(startsPath).split('\n').filter(Boolean).map(Number);
    yield await measureWaiting(rig, pid, starts);
    yield await measureStarts(rig, leaveFree, starts);
    const [node = '', ...args] = rig.benchtop('cancel');
    execFileSync(node, args, { env: rig.env });
    await ended;
  },
};

/** The first seconds are left out: a queue waits for hours, and V8 compacts each heap once, soon after the start. */
async function measureWaiting(rig: Rig, pid: number, starts: () => number[]): Promise<Figure> {
  await sleep(rig.size(15_000, 3000));
  const first = { atMs: nowMs(), cpuS: treeCpuS(pid) };
  await sleep(rig.size(60_000, 10_000));
  const cpuPercent = ((treeCpuS(pid) - first.cpuS) / ((nowMs() - first.atMs) / 1000)) * 100;
  return {
    row: `${JOBS} jobs that wait for ${GPUS} filled stand-in GPUs, all of the session's processes`,
    measured: `${short(cpuPercent)}% of a core`,
    target: `under ${GOAL.cpuPercent}%`,
    verdict: verdictOf(cpuPercent < GOAL.cpuPercent, starts().length === 0),
    data: { cpuPercent },
  };
}

async function measureStarts(
  rig: Rig,
  leaveFree: (gpu: number | null) => void,
  starts: () => number[],
): Promise<Figure> {
  const delaysS: number[] = [];
  for (let trial = 0; trial < rig.size(10, 3); trial++) {
    const [before, freedMs] = [starts().length, Date.now()];
    leaveFree(trial % GPUS);
    const startedMs = await until('a job to start', () => starts()[before]);
    leaveFree(null);
    delaysS.push((startedMs - freedMs) / 1000);
    // The random part keeps the trials out of step with the polls of the GPUs.
    await sleep(3000 + Math.random() * 1000);
  }
  const worstS = Math.max(...delaysS);
  return {
    row: `from a GPU coming free to the first command of a waiting job, ${delaysS.length} times`,
    measured: `median ${short(median(delaysS))} s, worst ${short(worstS)} s`,
    target: `within ${GOAL.startS} s`,
    verdict: verdictOf(worstS < GOAL.startS),
    data: { delaysS },
  };
}
