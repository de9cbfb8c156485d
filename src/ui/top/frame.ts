import { oneLine } from '../../engine/util/text.js';
import type { Size } from '../state/view.js';
import { nameArrows } from '../text/ascii.js';
import { cutWords } from '../text/cut.js';
import { clamp } from '../text/numbers.js';
import { hostWords } from '../widgets/host.js';
import { dim, type Line, spread, styled } from '../widgets/line.js';
import { gpuLines } from './gpus.js';
import { type LazyLine, processLines } from './processes.js';
import { sessionLines } from './sessions.js';
import type { MachineView } from './view.js';

/** Kept from the GPUs' second rows, for a border and the first processes. */
const PROCESS_ROWS = 5;

/** The whole page, however long. */
export function topPage(view: MachineView, columns: number): Line[] {
  return [heading(view, columns), ...body(view, columns, Number.POSITIVE_INFINITY).map((line) => line())];
}

/** A screenful, one row less than the terminal has. The body scrolls, and `first` is how far it really has. */
export function topFrame(
  view: MachineView,
  { columns, rows }: Size,
  wanted: number,
  ascii = false,
): { lines: Line[]; first: number } {
  const room = Math.max(0, rows - 3);
  const all = body(view, columns, room);
  const first = clamp(wanted, 0, all.length - room);
  const shown = Array.from({ length: room }, (_, row) => all[first + row]?.() ?? []);
  const [cut] = cutWords({ first, count: room, total: all.length });
  const more = cut ? [styled('bold', nameArrows('↑↓ ', ascii)), dim(cut)] : [];
  const footer = spread(more, [styled('bold', 'q'), dim(' quit')], columns);
  return { lines: [heading(view, columns), ...shown, footer].slice(0, rows - 1), first };
}

function heading({ host, hostUse }: MachineView, columns: number): Line {
  return spread([styled('bold', oneLine(host))], hostWords(hostUse), columns);
}

function body(view: MachineView, columns: number, rows: number): LazyLine[] {
  const sessions = sessionLines(view.sessions, columns);
  const gpus = gpuLines(view, columns, rows - sessions.length - PROCESS_ROWS);
  return [...[...sessions, ...gpus].map((line) => () => line), ...processLines(view, columns)];
}
