import { UNKNOWN } from '../engine/util/format.js';

/** A number sorts before any text, and `null` is unknown. */
type SortKey = number | string | null;

const collator = new Intl.Collator('en', { numeric: true });

/** Turns each heading into a button that sorts by its column. A second click reverses the order. */
export function makeSortable(table: HTMLTableElement): void {
  const headings = [...table.querySelectorAll('th')];
  const rows = [...(table.tBodies[0]?.rows ?? [])];
  for (const heading of headings) {
    const button = document.createElement('button');
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener('click', () => {
      const sign = heading.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
      for (const other of headings) other.removeAttribute('aria-sort');
      heading.setAttribute('aria-sort', sign === 1 ? 'ascending' : 'descending');
      const keyed = rows.map((row) => ({ row, key: keyOf(row.cells[heading.cellIndex]) }));
      keyed.sort((a, b) => compare(a.key, b.key, sign));
      table.tBodies[0]?.append(...keyed.map(({ row }) => row));
    });
  }
}

function keyOf(cell: HTMLTableCellElement | undefined): SortKey {
  const text = (cell?.querySelector('data')?.value ?? cell?.textContent ?? '').trim();
  if (text === '' || text === UNKNOWN) return null;
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Unknown values go last in both directions. */
function compare(a: SortKey, b: SortKey, sign: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === 'number' && typeof b === 'number') return sign * (a - b);
  if (typeof a === 'string' && typeof b === 'string') return sign * collator.compare(a, b);
  return typeof a === 'number' ? -sign : sign;
}
