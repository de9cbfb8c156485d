import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { nowMs, until } from '../clock.js';
import { Meter } from '../meter.js';
import { median, short } from '../numbers.js';
import { readTextFrom } from '../proc.js';
import type { Rig } from '../rig.js';
import { type Figure, type Row, verdictOf } from '../row.js';
import { describeCost, measureSteadyCost } from '../steady-cost.js';
import { DASHBOARD, LARGE_PANE, openTerminal, type PaneSize, type Terminal } from '../terminal.js';

const WORKERS = 8;
const SMALL_PANE: PaneSize = { columns: 80, rows: 24 };
const GOAL = { cpuPercent: 5, keyMs: 100 };
/** The title of the help screen. */
const HELP = 'Keys';
const ESCAPE = '\x1b';

export const dashboard: Row = {
  name: 'dashboard',
  needs: ['tmux'],
  async *measure(rig) {
    // The session stays beneath this meter, which ends it if the row fails.
    const demo = new Meter(rig, rig.benchtop('demo', '--no-ui', '--workers', WORKERS, '--duration', '10m'));
    const demoEnded = demo.run().catch((error: unknown) => error);
    for (let tries = 0; (await completedRequests(rig).catch(() => 0)) === 0; tries++) {
      if (tries === 60) throw new Error('The demo completed no request within a minute.');
      await sleep(1000);
    }
    for (const size of [LARGE_PANE, SMALL_PANE]) yield* measureAttached(rig, size);
    await new Meter(rig, rig.benchtop('cancel')).run();
    await demoEnded;
  },
};

async function* measureAttached(rig: Rig, size: PaneSize): AsyncIterable<Figure> {
  const meter = new Meter(rig, rig.benchtop('attach'));
  const terminal = openTerminal(rig, meter, {}, size);
  const { pid } = await meter.started();
  await terminal.tmux.waitFor(DASHBOARD);
  const completedBefore = await completedRequests(rig);
  const cost = await measureSteadyCost(rig, pid, terminal);
  const live = cost.kbPerS > 0 && (await completedRequests(rig)) > completedBefore;
  const pane = `${size.columns}×${size.rows}`;
  yield {
    row: `\`attach\` to the demo with ${WORKERS} workers and GPUs, ${pane}`,
    measured: describeCost(cost),
    target: `under ${GOAL.cpuPercent}%`,
    verdict: verdictOf(cost.cpuPercent < GOAL.cpuPercent, live),
    data: cost,
  };

  const helpMs: number[] = [];
  const backMs: number[] = [];
  for (let left = rig.size(10, 3); left > 0; left--) {
    helpMs.push(await timeKey(terminal, '?', HELP));
    backMs.push(await timeKey(terminal, ESCAPE, DASHBOARD));
  }
  terminal.tmux.kill();
  await meter.ended();
  const summary = (timesMs: number[]): string =>
    `median ${short(median(timesMs))} ms, worst of ${timesMs.length} ${short(Math.max(...timesMs))} ms`;
  yield {
    row: `key press to its effect on the terminal, ${pane}`,
    measured: `\`?\`: ${summary(helpMs)}; Esc: ${summary(backMs)}`,
    target: `each under ${GOAL.keyMs} ms`,
    verdict: verdictOf(Math.max(...helpMs, ...backMs) < GOAL.keyMs),
    data: { helpMs, backMs },
  };
}

/** Presses a key, and returns the time until `expected` has been written to the terminal. */
async function timeKey({ recordPath, type }: Terminal, key: string, expected: string): Promise<number> {
  // The pause keeps the key from being taken for a paste, and is in step with none of benchtop's timers.
  await sleep(400 + Math.random() * 250);
  const { size } = statSync(recordPath);
  const pressedMs = nowMs();
  type(key);
  const isWritten = (): boolean => stripVTControlCharacters(readTextFrom(recordPath, size)).includes(expected);
  return (await until(`"${expected}" on the terminal`, () => isWritten() && nowMs(), 1, 10_000)) - pressedMs;
}

async function completedRequests(rig: Rig): Promise<number> {
  const { output } = await new Meter(rig, rig.benchtop('status', '--json')).run();
  return (JSON.parse(output) as { samples: { completed: number } }).samples.completed;
}
