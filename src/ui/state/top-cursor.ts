import { gpuIdOf } from '../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../engine/protocol/gpus.js';
import type { LiveSession } from './machine.js';
import type { TopView } from './top.js';
import { type ProcessRow, processRows } from './top-processes.js';

/** A row that the cursor can be on. A process's key has its start time, so a new process never inherits the cursor. */
export type TopItem = { key: string } & (
  | { pane: 'sessions'; session: LiveSession }
  | { pane: 'gpus'; gpu: GpuStatus }
  | { pane: 'processes'; process: ProcessRow }
);

const known = new WeakMap<TopView, TopItem[]>();

/** Returns every row that can be selected, from the top of the screen down. */
export function itemsOf(view: TopView): TopItem[] {
  const { machine, ui } = view;
  const items: TopItem[] = known.get(view) ?? [
    ...machine.sessions.map(
      (session) => ({ pane: 'sessions', key: `session ${session.snapshot.session}`, session }) as const,
    ),
    ...machine.gpus.map((gpu) => ({ pane: 'gpus', key: `GPU ${gpuIdOf(gpu)}`, gpu }) as const),
    ...processRows(machine, ui).map(
      (process) =>
        ({
          pane: 'processes',
          key: `process ${process.pid} ${process.detail?.start_ticks} ${gpuIdOf(process)}`,
          process,
        }) as const,
    ),
  ];
  known.set(view, items);
  return items;
}

/** Returns the item at the cursor. There is none if the selected one has gone. */
export function selectedItem(view: TopView): TopItem | undefined {
  const { selection } = view.ui;
  const items = itemsOf(view);
  if (selection !== null) return items.find(({ key }) => key === selection.key);
  return items.find(({ pane }) => pane !== 'gpus') ?? items[0];
}

/** Returns the cursor's place within one pane's list, or -1 if it is elsewhere. */
export function cursorIn(view: TopView, pane: TopItem['pane']): number {
  const selected = selectedItem(view);
  return selected?.pane === pane
    ? itemsOf(view)
        .filter((item) => item.pane === pane)
        .indexOf(selected)
    : -1;
}
