import { columnKey } from '../datasets/columns.js';
import { combinationCount, type GridAxis } from '../datasets/grid.js';
import { UsageError } from '../util/errors.js';
import { formatInteger } from '../util/format.js';
import { placeholdersIn } from '../util/placeholders.js';
import { oneLine } from '../util/text.js';

export const MAX_COMBINATIONS = 1_000_000;

const RANGE = /^(-?\d+)\.\.(-?\d+)$/;
/** This tells a mistaken range, such as `0..` or `0.1..0.5`, from a value such as `../data`. */
const LIKE_A_RANGE = /^(?=.*\d)(?=.*\.\.)[-\d.e ]+$/;

/** Parses the values of `--grid`, each of which is `NAME=A,B` or `NAME=0..4`. */
export function parseGrid(entries: readonly string[]): GridAxis[] {
  const axes: GridAxis[] = [];
  for (const entry of entries) {
    const axis = parseAxis(entry);
    if (axes.some(({ name }) => columnKey(name) === columnKey(axis.name)))
      throw new UsageError(`--grid names ${axis.name} twice.\nList all its values in one --grid, with commas.`);
    axes.push(axis);
    checkSize(combinationCount(axes));
  }
  return axes;
}

function parseAxis(entry: string): GridAxis {
  const [, name = '', list = ''] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(entry) ?? [];
  const refuse = (problem: string): UsageError => new UsageError(`--grid ${oneLine(entry, 80)} ${problem}`);
  if (name === '') throw refuse('has no name and values.\nWrite it like --grid lr=1e-3,3e-4 or --grid seed=0..4.');
  if (placeholdersIn([`{${name}}`])[0] !== name)
    throw refuse('has a name that cannot be a placeholder.\nStart it with a letter, and use letters, digits, _ and -.');
  let values: string[] = [];
  for (const item of list.split(',').map((each) => each.trim())) {
    if (item === '') throw refuse('has an empty value.\nList the values with one comma between them and no spaces.');
    const [, first, last] = RANGE.exec(item) ?? [];
    if (first !== undefined && last !== undefined) {
      if (BigInt(first) > BigInt(last)) throw refuse(`has a reversed range.\nWrite ${last}..${first}.`);
      checkSize(values.length + Number(BigInt(last) - BigInt(first)) + 1);
      values = values.concat(expandRange(first, last));
    } else if (LIKE_A_RANGE.test(item))
      throw refuse('has a range that is not two whole numbers.\nWrite one like 0..4, or list the values with commas.');
    else values.push(item);
  }
  return { name, values };
}

/** A range includes both ends. If the first has leading zeros, as in `08..10`, every value gets its width. */
function expandRange(first: string, last: string): string[] {
  const from = BigInt(first);
  const width = first.startsWith('0') ? first.length : 0;
  return Array.from({ length: Number(BigInt(last) - from) + 1 }, (_, step) =>
    String(from + BigInt(step)).padStart(width, '0'),
  );
}

function checkSize(combinations: number): void {
  if (combinations > MAX_COMBINATIONS)
    throw new UsageError(
      `--grid gives more than ${formatInteger(MAX_COMBINATIONS)} combinations.\nGive fewer values, or split them over several sessions.`,
    );
}
