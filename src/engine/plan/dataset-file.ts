import { dirname, resolve } from 'node:path';
import { COLUMN_RULES, type ColumnRules } from '../datasets/column-rules.js';
import { conversationRows } from '../datasets/conversation-rows.js';
import { loadDataset } from '../datasets/file-dataset.js';
import type { FileInfo, FileRecord } from '../datasets/file-record.js';
import { LEGACY_RULES, roundingRows } from '../datasets/legacy-rows.js';
import { PromptRows } from '../datasets/prompts.js';
import { describeFile } from '../datasets/records.js';
import { RowLabels } from '../datasets/row-labels.js';
import { type RowMaker, wholeRows } from '../datasets/rows.js';
import { assumedEncoding } from '../datasets/text.js';
import { TextRows } from '../datasets/text-rows.js';
import { TIME_COLUMNS, Timestamps } from '../datasets/timestamps.js';
import { joinedTurns, TURN_RECORD_COLUMNS } from '../datasets/turn-records.js';
import { API_TRAITS } from '../protocol/apis.js';
import type { Dataset } from '../protocol/dataset.js';
import { groupColumn } from '../protocol/groups.js';
import type { TargetPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isMultiTurn } from './conversations.js';
import { ignoredColumnsWarnings, quotedColumns } from './ignored-columns.js';
import { jobRows } from './job-rows.js';
import type { Launch } from './launch.js';
import { OptionError, type Settings } from './options.js';
import { recordSource } from './record-source.js';
import { describeReplies } from './target.js';

const DETECTED_LENGTH = 1000;

interface OpenedFile {
  dataset: Dataset;
  /** This is `null` for a grid with no dataset. */
  file: string | null;
  digest: string;
  column: string | null;
  /** A phrase that describes the file's format and columns. */
  detected: string;
  /** The rows carry `trace` instead of text. */
  traced: boolean;
  labels: RowLabels;
  /** Each row has its own list of texts, so rows are not joined into batches. */
  hasRequests: boolean;
  warnings: Warning[];
}

/** A launch that may continue a session. */
export interface DataLaunch extends Launch {
  /** The digest of the rows that the session has had so far. */
  recordedDigest?: string | null;
}

/** Reads and checks the dataset, grid or commands that the settings name, or a program's own rows. */
export async function openFile(
  launch: DataLaunch,
  target: TargetPlan,
  seed: number,
  own?: Iterable<FileRecord>,
): Promise<OpenedFile> {
  const opened = await readFile(launch, target, seed, COLUMN_RULES, own);
  if (!launch.recordedDigest || launch.recordedDigest === opened.digest) return opened;
  opened.dataset.close();
  // Either the file has changed, which the caller refuses, or the session is from a version that read it another way.
  const legacy = await readFile(launch, target, seed, LEGACY_RULES);
  const message = `This session began with ${legacy.file} read as benchtop 0.1.0 reads it, which drops or rounds some values. It continues that way, so that all its results are of one workload. Start a new session to send those values.`;
  return { ...legacy, warnings: [...legacy.warnings, { code: 'dataset_read_as_before', message }] };
}

async function readFile(
  { settings, datasetCopy }: Launch,
  target: TargetPlan,
  seed: number,
  rules: ColumnRules,
  own?: Iterable<FileRecord>,
): Promise<OpenedFile> {
  const { shuffle = false, 'dataset-samples': limit = null } = settings;
  const named = settings.commands ?? settings.dataset;
  const name = named ?? '-';
  const found: FileInfo = own ? { format: "the program's rows" } : { encoding: settings.encoding };
  const rows =
    target.kind === 'openai' && API_TRAITS[target.api].generates
      ? new PromptRows(settings.column ?? null, target.api, seed, found, rules)
      : otherRows(settings, target, seed);
  if (rows instanceof PromptRows && !datasetCopy) rows.requestColumns.imageFolder = dirname(resolve(name));
  const blockTokens = settings['block-size'];
  if (rows instanceof PromptRows && blockTokens) rows.blockTokens = blockTokens;
  const path = datasetCopy ?? resolve(name);
  const label = name === '-' ? 'standard input' : name;
  const { others } = rows.expected;
  const prompts = rows instanceof PromptRows ? rows : null;
  const labels = new RowLabels(
    groupColumn(settings['group-by']),
    target.kind === 'openai' ? settings.model : undefined,
  );
  const extra = [...(settings.replay ? TIME_COLUMNS : []), ...(prompts ? TURN_RECORD_COLUMNS : []), ...labels.columns];
  const columns = [...rows.expected.columns, ...(prompts && settings.column === undefined ? ['content'] : [])];
  const expected = { ...rows.expected, columns, others: others && [...others, ...extra] };
  const source: Awaited<ReturnType<typeof recordSource>> = own
    ? { records: own, name: `The dataset ${name}`, unit: 'index', phrases: [] }
    : await recordSource(settings, { path, name: label, expected, found });
  const times = settings.replay ? new Timestamps(settings['replay-speed'] ?? 1, settings['timestamp-unit']) : null;
  const shuffleSeed = shuffle ? seed : null;
  const multiTurn = isMultiTurn(settings);
  const maker = rules === LEGACY_RULES ? roundingRows(rows) : prompts ? conversationRows(prompts, multiTurn) : rows;
  if (prompts && settings.column === undefined)
    source.records = joinedTurns(
      source.records,
      multiTurn,
      rules.lengths.map(({ name }) => name),
    );
  const { dataset, digest, warnings } = await loadDataset({
    ...source,
    limit,
    shuffleSeed,
    times,
    rows: labels.around(maker),
  }).catch((error: unknown) => {
    // A wrong guess at the encoding garbles the names of columns, so it may be the cause.
    const guess = encodingGuess(label, found, settings);
    throw guess !== null && error instanceof UsageError ? new UsageError(`${error.message}\n${guess}`) : error;
  });
  const traced = Boolean(rows.trace);
  if (blockTokens && !traced) {
    dataset.close();
    throw new OptionError(
      ['block-size'],
      `--block-size is for traces with "hash_ids", and ${label} holds text.\nLeave it out.`,
    );
  }
  const ignored = [...rows.columnUse.ignored, ...(found.unread ?? [])].filter(
    (column) => column !== times?.column && !labels.uses(column),
  );
  const guess = encodingGuess(label, found, settings);
  if (guess !== null) warnings.push({ code: 'encoding_assumed', message: guess });
  const replies = describeReplies(settings, target);
  const overridden = rows instanceof PromptRows ? overriddenColumns(rows, settings, replies !== null) : [];
  const phrases = [
    ...describeFile(found),
    ...(source.phrases ?? []),
    ...(rows.detected ?? []),
    ...(times ? [times.describe(dataset.dueMs?.(dataset.size - 1) ?? 0, dataset.size)] : []),
    ...(rows instanceof PromptRows ? describeRest(rows, replies, ignored) : []),
  ];
  return {
    dataset,
    digest,
    labels,
    warnings: [...warnings, ...ignoredColumnsWarnings(source.name, target.kind, { ignored, overridden })],
    file: named === undefined ? null : own || datasetCopy ? name : path,
    column: rows.column,
    detected: oneLine(phrases.join(', '), DETECTED_LENGTH),
    traced,
    hasRequests: rows instanceof TextRows && rows.hasRequests,
  };
}

function encodingGuess(label: string, { excerpt }: FileInfo, { encoding }: Settings): string | null {
  if (excerpt === undefined || encoding !== undefined) return null;
  return assumedEncoding(label, `If "${oneLine(excerpt)}" looks wrong, name its encoding with --encoding.`);
}

/** Describes the output lengths in force, and the columns that are not sent. */
function describeRest(rows: PromptRows, replies: string | null, ignored: string[]): string[] {
  const own = quotedColumns([...rows.lengthColumns]);
  const lengths =
    own === '' ? replies : replies === null ? `output lengths in ${own}` : `${replies} in place of ${own}`;
  return [
    ...(lengths === null ? [] : [lengths]),
    ...(ignored.length === 0 ? [] : [`ignoring ${quotedColumns(ignored)}`]),
  ];
}

function overriddenColumns(rows: PromptRows, settings: Settings, hasOwnLength: boolean): string[] {
  const fields = [...rows.requestColumns.fieldColumns].filter(([, field]) =>
    Object.hasOwn(settings['extra-body'] ?? {}, field),
  );
  return [...(hasOwnLength ? rows.lengthColumns : []), ...fields.map(([column]) => column)];
}

function otherRows(settings: Settings, target: TargetPlan, seed: number): RowMaker {
  const { column = null, 'batch-size': batchSize = null } = settings;
  if (target.kind === 'openai')
    return new TextRows({ column, batchSize, seed, needsQuery: API_TRAITS[target.api].needsQuery });
  return target.kind === 'command' ? jobRows(settings) : wholeRows(column);
}
