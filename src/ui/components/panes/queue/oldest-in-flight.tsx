import type { ReactElement } from 'react';
import type { InFlightView } from '../../../../engine/protocol/snapshot.js';
import { formatCompact, formatLatency } from '../../../../engine/util/format.js';
import { Stack } from '../../common/boxes.js';
import { type Column, numberColumn, Table } from '../../common/table.js';
import { Styled } from '../../common/text.js';

export const OLDEST_COLUMNS = 33;
const INDENT = 3;

const COLUMNS: Column<InFlightView>[] = [
  { title: 'id', width: 6, text: ({ id }) => `#${id}`, style: () => 'dim' },
  { title: 'worker', width: 2, text: ({ worker }) => worker },
  { title: 'age', width: 7, align: 'right', text: ({ age_s }) => formatLatency(age_s * 1000) },
  { ...numberColumn('chunks', 1, ({ chunks }) => chunks, formatCompact), width: 3, unit: ' chunks' },
];

export function OldestInFlight({ oldest, rows }: { oldest: InFlightView[]; rows: number }): ReactElement {
  return (
    <Stack width={OLDEST_COLUMNS} paddingLeft={INDENT}>
      <Styled as="dim">{oldest.length > 0 ? 'oldest in flight' : 'nothing in flight'}</Styled>
      <Table columns={COLUMNS} items={oldest.slice(0, rows - 1)} width={OLDEST_COLUMNS - INDENT} gap={1} />
    </Stack>
  );
}
