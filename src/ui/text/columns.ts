export interface SizedColumn {
  width: number;
  /** A narrow table keeps the columns with the lowest ranks. Those of rank 0, the default, are always kept. */
  rank?: number;
}

/** Returns the columns that fit into `width` cells with `gap` cells between them, in their original order. */
export function fittingColumns<Column extends SizedColumn>(columns: Column[], width: number, gap: number): Column[] {
  let used = -gap;
  const kept = columns
    .toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0))
    .filter((column) => {
      used += gap + column.width;
      return used <= width || !column.rank;
    });
  return columns.filter((column) => kept.includes(column));
}
