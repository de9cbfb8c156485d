import type { Snapshot } from '../../engine/protocol/snapshot.js';
import { formatClock, formatPercent, pluralize } from '../../engine/util/format.js';
import type { Size } from '../state/view.js';
import { Terminal } from '../terminal/terminal.js';
import { nameArrows } from '../text/ascii.js';
import { cellsOf } from '../text/cells.js';
import { clamp } from '../text/numbers.js';
import { dim, fit, joinFitting, type Line, paintSpans, styled } from '../widgets/line.js';
import { SESSION_STYLES } from '../widgets/session-styles.js';

const STEPS: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, tab: 1, 'shift-tab': -1 };
const LEAVING_KEYS = ['q', 'escape', 'ctrl-c'];
const HINTS = [
  ['Enter', 'attach'],
  ['q', 'leave'],
  ['↑↓', 'move'],
  ['1-9', 'attach at once'],
] as const;

/** Lets the user choose one of several sessions. Resolves with `null` if they leave instead. */
export function pickSession(sessions: Snapshot[]): Promise<Snapshot | null> {
  return new Promise((resolve) => {
    let selected = 0;
    const leave = (choice: Snapshot | null = null): void => {
      terminal.restore();
      resolve(choice);
    };
    const draw = (): void => {
      const size = terminal.size();
      terminal.show(
        pickerLines(sessions, selected, size, terminal.theme.ascii).map((line) =>
          paintSpans(line, size.columns, terminal.theme),
        ),
      );
    };
    const terminal = new Terminal({
      onKey(key) {
        const choice = sessions[key === 'enter' ? selected : Number(key) - 1];
        if (choice !== undefined || LEAVING_KEYS.includes(key)) return leave(choice);
        selected = clamp(selected + (STEPS[key] ?? 0), 0, sessions.length - 1);
        draw();
      },
      onRedraw: draw,
      onLost: leave,
    });
  });
}

export function pickerLines(sessions: Snapshot[], selected: number, { columns, rows }: Size, ascii = false): Line[] {
  const room = Math.max(1, rows - 5);
  const first = Math.max(0, selected + 1 - room);
  const idCells = Math.min(Math.max(...sessions.map(({ session }) => cellsOf(session))), Math.max(8, columns - 15));
  const listed = sessions.slice(first, first + room).map((snapshot, offset) => {
    const { session, state, progress, elapsed_s, workers, simulated, model } = snapshot;
    const index = first + offset;
    const id = fit([styled(index === selected ? 'inverse' : 'bold', session)], idCells);
    const parts: Line[] = [
      [index === selected ? styled('accent', '> ') : '  ', dim(index < 9 ? `${index + 1} ` : '  '), ...id],
      [styled(SESSION_STYLES[state], state.toUpperCase().padEnd(8))],
      [formatPercent(progress === null ? null : Math.floor(progress * 100)).padStart(4)],
      [formatClock(elapsed_s).padStart(8)],
      [pluralize(workers.length, 'worker').padEnd(10)],
      [simulated ? styled('warning', 'SIMULATED') : dim(model ?? '')],
    ];
    return joinFitting(parts, columns);
  });
  const hints = HINTS.map(([key, word]) => [styled('bold', nameArrows(key, ascii)), dim(` ${word}`)]);
  const title = [styled('bold', `${sessions.length} sessions are live`)];
  return rows < 6 ? listed : [title, [], ...listed, [], joinFitting(hints, columns)];
}
