import type { ReactElement } from 'react';
import { UNKNOWN } from '../../../engine/util/format.js';
import { cellsOf, padCells } from '../../text/cells.js';
import { fittingColumns, type SizedColumn } from '../../text/columns.js';
import type { Phrase, Style } from '../../text/style.js';
import { Stack } from './boxes.js';
import { type Inline, Phrases, Styled } from './text.js';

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
  /** The column has a rank, and yet stays in a row that has a remark. */
  besideRemark?: boolean;
  /** `null` is unknown and shows as a dash. A column with a rank is left out if every text is `null` or empty. */
  text?(item: Item): string | null;
  style?(item: Item): Style | null;
  /** Draws a cell such as a bar, exactly `width` wide. It must use no `<Box>`, because each row is one `<Text>`. */
  draw?(item: Item, width: number): ReactElement;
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
  remark?(item: Item): ReactElement | null;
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
  const spacing: Phrase = { text: ' '.repeat(gap), style: null };
  const row = (item: Item, index: number): ReactElement => {
    const instead = remark?.(item);
    const selected = index === cursor;
    const parts: Inline[] = [{ text: (selected ? '>' : '').padEnd(gutter), style: selected ? 'accent' : null }];
    for (const [place, { column, texts, width: cells }] of shown.entries()) {
      if (instead && column.rank && !column.besideRemark) continue;
      if (place > 0) parts.push(spacing);
      const style = column.style?.(item) ?? (selected && place === 0 ? 'accent' : null);
      if (column.draw) parts.push(column.draw(item, cells));
      else parts.push(...phrasesOf(column, { text: texts[index] ?? UNKNOWN, style }, cells));
    }
    return <Phrases key={index} of={instead ? [...parts, spacing, instead] : parts} />;
  };
  const titles = shown.map(({ column, width: cellWidth }) => padCells(column.title, cellWidth, column.align));
  return (
    <Stack width={width}>
      {heading && <Styled as="dim">{' '.repeat(gutter) + titles.join(spacing.text)}</Styled>}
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

/** A label stays in place while its number changes. A styled value takes its label and unit along. */
function phrasesOf<Item>(
  { align, label = '', unit = '' }: Column<Item>,
  { text, style }: Phrase,
  width: number,
): Phrase[] {
  if (text === '') return [{ text: ' '.repeat(width), style: null }];
  return [
    { text: label, style: style ?? 'dim' },
    { text: padCells(text, width - label.length - unit.length, align), style },
    { text: unit, style: style ?? 'dim' },
  ];
}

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
