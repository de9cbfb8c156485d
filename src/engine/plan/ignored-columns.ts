import { columnKey } from '../datasets/columns.js';
import { TIME_COLUMNS } from '../datasets/timestamps.js';
import { ID_COLUMNS } from '../datasets/turn-records.js';
import type { TargetKind } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { oneLine } from '../util/text.js';

const MAX_NAMED = 20;
const MEDIA_COLUMN = /^(image|img|video|audio)s?(url|path|file)?s?$/;

interface UnusedColumns {
  ignored: string[];
  /** These would be sent if no flag or preset set the same field. */
  overridden: string[];
  /** The API takes conversations, and the user has not asked for them. */
  couldBeMultiTurn: boolean;
}

export function ignoredColumnsWarnings(name: string, kind: TargetKind, unused: UnusedColumns): Warning[] {
  const { ignored, overridden, couldBeMultiTurn } = unused;
  const keys = ignored.map(columnKey);
  const ignoresAny = (columns: readonly string[]): boolean =>
    columns.some((column) => keys.includes(columnKey(column)));
  const fate = kind === 'command' ? 'that the command does not use' : 'that are not sent';
  const sentences = [
    ignored.length > 0 && `${name} has columns ${fate}: ${quotedColumns(ignored)}.`,
    ignoresAny(TIME_COLUMNS) && 'Add --replay to follow the timestamps.',
    couldBeMultiTurn && ignoresAny(ID_COLUMNS) && 'Add --multi-turn to send conversations turn by turn.',
    kind === 'openai' &&
      keys.some((key) => MEDIA_COLUMN.test(key)) &&
      'Images need an API that takes chat messages. Video and audio are sent only as parts of a message, such as video_url.',
    overridden.length > 0 && `A flag or preset overrides these columns of ${name}: ${quotedColumns(overridden)}.`,
  ].filter(Boolean);
  return sentences.length === 0 ? [] : [{ code: 'columns_ignored', message: sentences.join(' ') }];
}

export function quotedColumns(columns: string[]): string {
  const named = columns.slice(0, MAX_NAMED).map((column) => `"${oneLine(column, 60)}"`);
  return named.join(', ') + (columns.length > MAX_NAMED ? ' and others' : '');
}
