import type { ReactElement } from 'react';
import type { Snapshot } from '../../engine/protocol/snapshot.js';
import type { Hint } from '../state/binding.js';
import { shownAround, sliceShown } from '../text/scroll.js';
import { isNarrow, type Size } from '../text/size.js';
import { Stack } from './common/boxes.js';
import { Footer } from './common/keys.js';
import { PaneFrame } from './common/pane-frame.js';
import { sessionColumns } from './common/session-columns.js';
import { type Column, Table } from './common/table.js';

interface PickerProps {
  sessions: Snapshot[];
  selected: number;
  size: Size;
  hints: Hint[];
  ascii: boolean;
}

/** The list of live sessions that `attach` offers. */
export function Picker({ sessions, selected, size: { columns, rows }, hints, ascii }: PickerProps): ReactElement {
  const framed = rows > 3;
  const shown = shownAround(selected, sessions.length, Math.max(1, rows - 3));
  const items = sliceShown(sessions, shown).map((snapshot) => ({ snapshot, answering: true }));
  const number: Column<{ snapshot: Snapshot }> = {
    title: 'key',
    width: 1,
    style: () => 'dim',
    text: ({ snapshot }) => '123456789'.charAt(sessions.indexOf(snapshot)),
  };
  const table = (
    <Table
      columns={[number, ...sessionColumns(items, columns)]}
      items={items}
      width={columns}
      gap={isNarrow({ columns }) ? 1 : 2}
      cursor={selected - shown.first}
    />
  );
  if (!framed) return table;
  return (
    <Stack width={columns}>
      <PaneFrame
        box={{ columns, rows: shown.count, focused: true }}
        title={`${sessions.length} live sessions`}
        shown={shown}
      >
        {table}
      </PaneFrame>
      <Footer hints={hints} columns={columns} ascii={ascii} />
    </Stack>
  );
}
