import { readCommandLines } from '../datasets/command-lines.js';
import type { FileInfo, FileRecord, FileRecords, WantedColumns } from '../datasets/file-record.js';
import { combinationCount, crossedRecords, type GridAxis, gridRecords } from '../datasets/grid.js';
import { readRecords } from '../datasets/records.js';
import { UsageError } from '../util/errors.js';
import { formatInteger, pluralize } from '../util/format.js';
import { MAX_COMBINATIONS, parseGrid } from './grid-flag.js';
import type { Settings } from './options.js';

export interface RecordSource {
  records: FileRecords;
  /** Messages call the source `name`, and a position in it a `unit`. */
  name: string;
  unit: string;
  /** Phrases that describe the grid, if there is one. */
  phrases?: string[];
}

interface SourceFile {
  path: string;
  name: string;
  expected: WantedColumns;
  found: FileInfo;
}

/** Chooses where the rows come from: a file of commands, a dataset, a grid, or a dataset crossed with a grid. */
export async function recordSource(
  settings: Settings,
  { path, name, expected, found }: SourceFile,
): Promise<RecordSource> {
  const file = { name, unit: 'line' };
  if (settings.commands !== undefined) return { ...file, records: readCommandLines(path, name, found) };
  const read = (info: FileInfo): AsyncIterable<FileRecord> => readRecords(path, name, expected, info);
  const axes = parseGrid(settings.grid ?? []);
  if (axes.length === 0) return { ...file, records: read(found) };
  const grid = `a grid of ${axes.map(describeAxis).join(' by ')}`;
  await checkJobCount(settings, axes, settings.dataset === undefined ? [null] : read({ ...found }));
  if (settings.dataset !== undefined)
    return { ...file, records: crossedRecords(read(found), axes), phrases: [`crossed with ${grid}`] };
  found.format = grid;
  return { records: gridRecords(axes), name: '--grid', unit: 'combination' };
}

function describeAxis({ name, values }: GridAxis): string {
  return `${name} (${pluralize(values.length, 'value')})`;
}

/** The rows are counted beforehand, because making a million jobs only to refuse them takes seconds. */
async function checkJobCount(
  { dataset, repeat = 1 }: Settings,
  axes: GridAxis[],
  rows: AsyncIterable<unknown> | Iterable<unknown>,
): Promise<void> {
  let jobs = 0;
  for await (const _ of rows) {
    jobs += combinationCount(axes) * repeat;
    if (jobs <= MAX_COMBINATIONS) continue;
    const factors = [dataset !== undefined && '--dataset', repeat > 1 && '--repeat'].filter(Boolean).join(' and ');
    throw new UsageError(
      `--grid with ${factors} gives more than ${formatInteger(MAX_COMBINATIONS)} jobs.\nGive fewer values, or split them over several sessions.`,
    );
  }
}
