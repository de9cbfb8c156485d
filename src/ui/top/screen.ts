import { Terminal } from '../terminal/terminal.js';
import { paintSpans } from '../widgets/line.js';
import { topFrame } from './frame.js';
import type { MachineView } from './view.js';

const LEAVING_KEYS = ['q', 'ctrl-c'];

/** Takes the terminal and shows each view that `subscribe` delivers, until the user leaves. It draws without Ink, at a fraction of the cost. */
export function showTop(subscribe: (show: (view: MachineView) => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let view: MachineView | null = null;
    let first = 0;
    let closed = false;

    const close = (): void => {
      if (!closed) terminal.restore();
      closed = true;
    };
    const leave = (): void => {
      close();
      resolve();
    };
    const draw = (): void => {
      if (closed || view === null) return;
      try {
        const size = terminal.size();
        const frame = topFrame(view, size, first, terminal.theme.ascii);
        first = frame.first;
        terminal.show(frame.lines.map((line) => paintSpans(line, size.columns, terminal.theme)));
      } catch (error) {
        // An error printed on the alternate screen would vanish with it.
        close();
        reject(error);
      }
    };

    const terminal = new Terminal({
      onKey(key) {
        if (LEAVING_KEYS.includes(key)) leave();
        const page = Math.max(1, terminal.size().rows - 4);
        const steps: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, 'page-up': -page, 'page-down': page };
        first += steps[key] ?? 0;
        draw();
      },
      onRedraw: draw,
      onLost: leave,
    });
    subscribe((next) => {
      view = next;
      draw();
    });
  });
}
