import { COLUMN_RULES } from '../datasets/column-rules.js';
import { conversationRows } from '../datasets/conversation-rows.js';
import type { FileInfo, FileRecords, WantedColumns } from '../datasets/file-record.js';
import { LEGACY_RULES, roundingRows } from '../datasets/legacy-rows.js';
import { PromptRows } from '../datasets/prompts.js';
import { type RowConverter, type RowMaker, wholeRows } from '../datasets/rows.js';
import { TextRows } from '../datasets/text-rows.js';
import { joinedTurns, TURN_RECORD_COLUMNS } from '../datasets/turn-records.js';
import { API_TRAITS } from '../protocol/apis.js';
import type { OpenAiPlan, TargetPlan } from '../protocol/plan.js';
import { isMultiTurn } from './conversations.js';
import { quotedColumns } from './ignored-columns.js';
import { jobRows } from './job-rows.js';
import type { Settings } from './options.js';
import { describeReplies } from './target.js';

/** How the records of a file become the rows of one kind of target. */
interface RowReader {
  rows: RowMaker;
  /** This is `rows`, with whatever else is done to each row. */
  converter: RowConverter;
  expected: WantedColumns;
  /** Joins the records that belong to one row. */
  join?(records: FileRecords): FileRecords;
  /** Once all rows are read, describes what else goes into a request, and lists the columns that a flag overrides. */
  describe?(ignored: string[]): { phrases: string[]; overridden: string[] };
}

interface ReadContext {
  settings: Settings;
  seed: number;
  found: FileInfo;
  /** Paths of images are relative to this folder. */
  folder: string;
  /** The rows are read as benchtop 0.1.0 read them. */
  isLegacy: boolean;
}

export function rowReader(target: TargetPlan, context: ReadContext): RowReader {
  if (target.kind === 'openai' && API_TRAITS[target.api].generates) return promptReader(target, context);
  const rows = otherRows(target, context);
  return { rows, converter: context.isLegacy ? roundingRows(rows) : rows, expected: rows.expected };
}

function otherRows(target: TargetPlan, { settings, seed }: ReadContext): RowMaker {
  const { column = null, 'batch-size': batchSize = null } = settings;
  if (target.kind === 'openai')
    return new TextRows({ column, batchSize, seed, needsQuery: API_TRAITS[target.api].needsQuery });
  return target.kind === 'command' ? jobRows(settings) : wholeRows(column);
}

function promptReader(target: OpenAiPlan, { settings, seed, found, folder, isLegacy }: ReadContext): RowReader {
  const { column = null, 'block-size': blockTokens } = settings;
  const rules = isLegacy ? LEGACY_RULES : COLUMN_RULES;
  const rows = new PromptRows({ column, api: target.api, seed, found, rules, folder, blockTokens });
  const describe: RowReader['describe'] = (ignored) =>
    describePrompts(rows, settings, describeReplies(settings, target), ignored);
  if (isLegacy) return { rows, converter: roundingRows(rows), expected: rows.expected, describe };
  const multiTurn = isMultiTurn(settings);
  const reader = { rows, converter: conversationRows(rows, multiTurn), expected: rows.expected, describe };
  if (column !== null) return reader;
  const { columns, others = [] } = rows.expected;
  return {
    ...reader,
    expected: { ...rows.expected, columns: [...columns, 'content'], others: [...others, ...TURN_RECORD_COLUMNS] },
    join: (records) => joinedTurns(records, multiTurn),
  };
}

/** `replies` describes the output length that a flag sets, if one does. */
function describePrompts(
  rows: PromptRows,
  settings: Settings,
  replies: string | null,
  ignored: string[],
): { phrases: string[]; overridden: string[] } {
  const own = quotedColumns([...rows.lengthColumns]);
  const lengths =
    own === '' ? replies : replies === null ? `output lengths in ${own}` : `${replies} in place of ${own}`;
  const fields = [...rows.requestColumns.fieldColumns].filter(([, field]) =>
    Object.hasOwn(settings['extra-body'] ?? {}, field),
  );
  return {
    phrases: [
      ...(lengths === null ? [] : [lengths]),
      ...(ignored.length === 0 ? [] : [`ignoring ${quotedColumns(ignored)}`]),
    ],
    overridden: [...(replies === null ? [] : rows.lengthColumns), ...fields.map(([column]) => column)],
  };
}
