import { NvmlStandIn, type StandInGpu } from '../../test/support/nvml.js';
import { Meter } from '../meter.js';
import { firstLine, type Rig } from '../rig.js';
import { type Figure, type Row, verdictOf } from '../row.js';
import { describeCost, measureSteadyCost } from '../steady-cost.js';
import { openTerminal } from '../terminal.js';

const GPUS = 8;
const GOAL = { cpuPercent: 2.4, kbPerS: 4 };

export const top: Row = {
  name: 'top',
  needs: ['tmux'],
  async *measure(rig) {
    const nvml = new NvmlStandIn();
    rig.onClose(() => nvml.remove());
    // The stand-in reads its whole script at each call, so a short one that changes costs `top` less than long lists.
    const change = (): void => nvml.script({ gpus: Array.from({ length: GPUS }, busyGpu) });
    change();
    const timer = setInterval(change, 200);
    rig.onClose(() => clearInterval(timer));
    yield await measureUnder(rig, process.execPath, nvml.env);
    if (rig.options.topNode) yield await measureUnder(rig, rig.options.topNode, nvml.env);
  },
};

async function measureUnder(rig: Rig, node: string, env: NodeJS.ProcessEnv): Promise<Figure> {
  const major = Number(/^v(\d+)/.exec(firstLine(node, '--version') ?? '')?.[1]);
  if (!major) return { row: 'top', measured: `${node} is no Node.js that runs`, target: '', verdict: 'skipped' };
  const meter = new Meter(rig, [node, rig.options.bin, 'top']);
  const terminal = openTerminal(rig, meter, env);
  const { tmux, type } = terminal;
  const { pid } = await meter.started();
  await tmux.waitFor(new RegExp(`(Stand-in[^]*){${GPUS}}`));
  const cost = await measureSteadyCost(rig, pid, terminal);
  const live = !tmux.screen().includes('stale') && cost.kbPerS > 0;
  type('q');
  await meter.ended();
  tmux.kill();
  return {
    row: `\`top\` and its sampler, ${GPUS} changing stand-in GPUs, 200×50, Node.js ${major}`,
    measured: describeCost(cost),
    target: `under ${GOAL.cpuPercent}% and ${GOAL.kbPerS} KB/s`,
    verdict: verdictOf(cost.cpuPercent < GOAL.cpuPercent && cost.kbPerS < GOAL.kbPerS, live),
    data: cost,
  };
}

function busyGpu(): StandInGpu {
  const between = (low: number, high: number): number => Math.round(low + Math.random() * (high - low));
  const usedMb = between(20_000, 78_000);
  return {
    util: between(0, 100),
    usedMb,
    powerW: between(100, 690),
    temperatureC: between(40, 80),
    throttle: [],
    processes: [{ pid: process.pid, memoryMb: usedMb }],
  };
}
