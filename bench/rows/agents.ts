import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Status } from '../../src/engine/protocol/snapshot.js';
import { nowMs } from '../clock.js';
import { short, whole } from '../numbers.js';
import { cpuSOf, residentMb } from '../proc.js';
import type { Rig } from '../rig.js';
import { type Row, verdictOf } from '../row.js';
import { GPUS_PER_NODE, simulateNodes } from '../simulated-agent.js';

const [FEW, MANY] = [8, 64];
/** By then the first requests and jobs have ended, so new ones start at a steady rate. */
const SETTLE_MS = 12_000;
const WORKLOADS = {
  jobs: ['--samples', '100000', '--', 'true'],
  servers: ['--model', 'simulated', '--tokenizer', 'none', '--duration', '1h', '--', 'true', '{port}'],
};

interface Cost {
  cpuPercent: number;
  peakMb: number;
  samplesPerS: number;
}

export const agents: Row = {
  name: 'agents',
  needs: ['mkfifo'],
  async *measure(rig) {
    for (const [name, flags] of Object.entries(WORKLOADS)) {
      const few = await engineCost(rig, FEW, flags);
      const many = await engineCost(rig, MANY, flags);
      const perNode = (key: keyof Cost): string => short((many[key] - few[key]) / (MANY - FEW));
      yield {
        row: `the engine with ${MANY} simulated agents of ${GPUS_PER_NODE} GPUs, running ${name}`,
        measured:
          `${short(many.cpuPercent)}% of a core and ${whole(many.peakMb)} MB, at ${short(many.samplesPerS)} samples a second; ` +
          `${perNode('cpuPercent')}% and ${perNode('peakMb')} MB for each node beyond ${FEW}`,
        target: '50%; 400 MB',
        verdict: verdictOf(many.cpuPercent < 50 && many.peakMb < 400, many.samplesPerS > 0),
        data: { few, many },
      };
    }
  },
};

/** Measures the engine's own process, with its recorder, while every GPU is busy. */
async function engineCost(rig: Rig, nodes: number, flags: string[]): Promise<Cost> {
  const benchtop = async (...args: string[]): Promise<string> => {
    const [node = '', ...words] = rig.benchtop(...args);
    return (await promisify(execFile)(node, words, { env: rig.env, cwd: rig.dir, maxBuffer: 2 ** 26 })).stdout.trim();
  };
  const id = await benchtop('run', '--detach', '--hosts', simulateNodes(rig, nodes).join(), '--gpus', 'all', ...flags);
  const status = async (): Promise<Status> => JSON.parse(await benchtop('status', id, '--json'));
  try {
    await sleep(SETTLE_MS);
    const first = await status();
    const pid = first.engine_pid ?? 0;
    const [fromMs, fromCpuS] = [nowMs(), cpuSOf(pid)];
    await sleep(rig.size(30_000, 8000));
    const spanS = (nowMs() - fromMs) / 1000;
    const cost = { cpuPercent: (100 * (cpuSOf(pid) - fromCpuS)) / spanS, peakMb: residentMb(pid, 'VmHWM') };
    const last = await status();
    if (last.hosts?.some(({ state }) => state !== 'up')) throw new Error('A simulated node was lost.');
    return { ...cost, samplesPerS: (last.samples.completed - first.samples.completed) / spanS };
  } finally {
    await benchtop('cancel', id);
  }
}
