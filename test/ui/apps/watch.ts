// The real dashboard on a terminal in memory. The test that uses it must fake the timers.
import { onTestFinished, vi } from 'vitest';
import type { SessionHandle } from '../../../src/engine/protocol/control.js';
import type { Inspect, Query } from '../../../src/engine/protocol/inspect.js';
import { openDashboard } from '../../../src/ui/apps/dashboard.js';
import { inspectOf } from '../sample-answers.js';
import { OPTIONS, sampleSnapshot } from '../sample-view.js';
import { advance, MemoryTerminal } from './memory-terminal.js';

/** Every poll draws a frame, so the terminal is small unless the test needs more. */
export async function watch(changes: Partial<SessionHandle>, { browse = false, columns = 60, rows = 6 } = {}) {
  const asked: Query[] = [];
  const { inspect = inspectOf(sampleSnapshot) } = changes;
  const session: SessionHandle = {
    folder: '/nowhere',
    snapshot: async () => sampleSnapshot(),
    control: async () => 'Done.',
    close: vi.fn(),
    ...changes,
    inspect: ((query) => asked.push(query) && inspect(query)) as Inspect,
  };
  const terminal = new MemoryTerminal({ columns, rows });
  const onLeave = vi.fn();
  const left = openDashboard(session, { ...OPTIONS, browse }, terminal).then(onLeave);
  onTestFinished(() => terminal.lose(left));
  await advance(50);
  return { terminal, asked, onLeave };
}
