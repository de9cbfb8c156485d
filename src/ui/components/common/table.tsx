import { Box } from 'ink';
import { memo, type ReactElement, type ReactNode } from 'react';
import { UNKNOWN } from '../../../engine/util/format.js';
import { cellsOf } from '../../text/cells.js';
import { fittingColumns, type SizedColumn } from '../../text/columns.js';
import type { Style } from '../../text/style.js';
import { Stack } from './boxes.js';
import { Stat, Styled } from './text.js';

/** In a narrower table no space follows the cursor. */
const ROOMY_COLUMNS = 20;

/** `width` is the least width of the value. A longer text widens its column, so that no number is ever cut. */
export interface Column<Item> extends SizedColumn {
  title: string;
  /** The column takes spare cells up to this width, and cuts a text that is longer. */
  maxWidth?: number;
  align?: 'right';
  /** Dim words before and after each value, for a table without a heading. */
  label?: string;
  unit?: string;
  /** `null` is unknown and shows as a dash. A column with a rank is left out if every text is `null` or empty. */
  text?(item: Item): string | null;
  style?(item: Item): Style | null;
  /** Draws a cell that is not a text, such as a bar. */
  draw?(item: Item, width: number): ReactNode;
}

interface TableProps<Item> {
  columns: (Column<Item> | false)[];
  items: Item[];
  width: number;
  gap?: number;
  heading?: boolean;
  /** The index of the item that has the cursor, or -1. Without it, the table leaves no room for a cursor. */
  cursor?: number;
  /** Returns what stands in place of a row's columns that have a rank, such as the cause of a failure. */
  remark?(item: Item): ReactNode;
}

/** A row for each item, with as many of the columns as fit. */
export function Table<Item>({
  columns,
  items,
  width,
  gap = 2,
  heading,
  cursor,
  remark,
}: TableProps<Item>): ReactElement {
  const gutter = cursor === undefined ? 0 : width < ROOMY_COLUMNS ? 1 : 2;
  const shown = sized(columns, items, heading ?? false, width - gutter, gap);
  const row = (item: Item, index: number): ReactElement => {
    const instead = remark?.(item);
    return (
      <Box key={index} height={1} flexShrink={0}>
        {cursor !== undefined && <Cell width={gutter} value={index === cursor ? '>' : ''} style="accent" />}
        {shown.map(({ column, texts, width: cells }, place) => {
          if (instead && column.rank) return null;
          const box = { width: cells, marginRight: place < shown.length - 1 || instead ? gap : 0 };
          if (column.draw)
            return (
              <Box key={column.title} flexShrink={0} {...box}>
                {column.draw(item, cells)}
              </Box>
            );
          const { title, align, label, unit } = column;
          const style = column.style?.(item) ?? (index === cursor && place === 0 ? 'accent' : null);
          return <Cell key={title} {...box} {...{ align, label, unit, style }} value={texts[index] ?? UNKNOWN} />;
        })}
        {instead}
      </Box>
    );
  };
  return (
    <Stack width={width}>
      {heading && (
        <Box height={1} flexShrink={0} paddingLeft={gutter} columnGap={gap}>
          {shown.map(({ column: { title, align }, width: cells }) => (
            <Cell key={title} width={cells} align={align} value={title} style="dim" />
          ))}
        </Box>
      )}
      {items.map(row)}
    </Stack>
  );
}

/** Returns a column of right-aligned numbers that may be unknown. */
export function numberColumn<Item>(
  title: string,
  rank: number,
  read: (item: Item) => number | null,
  format: (value: number) => string,
): Column<Item> {
  const text = (item: Item): string | null => {
    const value = read(item);
    return value === null ? null : format(value);
  };
  return { title, rank, text, width: 4, align: 'right' };
}

interface CellProps extends Pick<Column<unknown>, 'width' | 'align' | 'label' | 'unit'> {
  value: string;
  style: Style | null;
  marginRight?: number;
}

const Cell = memo(function Cell({ value, align, label, unit, style, ...box }: CellProps): ReactElement {
  // A label stays in place while its number changes.
  const padded = label && align ? value.padStart(box.width - label.length - (unit?.length ?? 0)) : value;
  return (
    <Box {...box} flexShrink={0} justifyContent={align ? 'flex-end' : 'flex-start'}>
      {value !== '' &&
        (label || unit ? <Stat {...{ label, unit }} value={padded} as={style} /> : <Styled as={style}>{value}</Styled>)}
    </Box>
  );
});

interface Sized<Item> extends SizedColumn {
  column: Column<Item>;
  texts: (string | null)[];
}

function sized<Item>(
  all: (Column<Item> | false)[],
  items: Item[],
  heading: boolean,
  room: number,
  gap: number,
): Sized<Item>[] {
  const filled = all.flatMap((column): Sized<Item>[] => {
    if (!column) return [];
    const { text, rank, maxWidth, label = '', unit = '' } = column;
    const texts = text ? items.map(text) : [];
    if (text && rank && !texts.some(Boolean)) return [];
    const longest = Math.max(column.width, ...(maxWidth ? [] : texts.map((each) => cellsOf(each ?? UNKNOWN))));
    return [
      { column, texts, rank, width: Math.max(label.length + longest + unit.length, heading ? column.title.length : 0) },
    ];
  });
  const kept = fittingColumns(filled, room, gap);
  const growing = kept.filter(({ column }) => column.maxWidth).sort((a, b) => limitOf(a) - limitOf(b) || 0);
  let spare = kept.reduce((left, { width }) => left - width - gap, room + gap);
  for (const [index, each] of growing.entries()) {
    const added = Math.max(0, Math.min(limitOf(each) - each.width, Math.floor(spare / (growing.length - index))));
    each.width += added;
    spare -= added;
  }
  return kept;
}

function limitOf<Item>({ column }: Sized<Item>): number {
  return column.maxWidth ?? 0;
}
