import { dirname, resolve } from 'node:path';
import { loadDataset } from '../datasets/file-dataset.js';
import type { FileInfo, FileRecord } from '../datasets/file-record.js';
import { describeFile } from '../datasets/records.js';
import { RowLabels } from '../datasets/row-labels.js';
import { assumedEncoding } from '../datasets/text.js';
import { TIME_COLUMNS, Timestamps } from '../datasets/timestamps.js';
import { API_TRAITS } from '../protocol/apis.js';
import type { Dataset } from '../protocol/dataset.js';
import { groupColumn } from '../protocol/groups.js';
import type { TargetPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isMultiTurn } from './conversations.js';
import { ignoredColumnsWarnings } from './ignored-columns.js';
import type { Launch } from './launch.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';
import { type RecordSource, recordSource } from './record-source.js';
import { rowReader } from './row-reader.js';

const DETECTED_LENGTH = 1000;

interface OpenedFile {
  dataset: Dataset;
  /** This is `null` for a grid with no dataset. */
  file: string | null;
  digest: string;
  ungrouped_digest?: string;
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
  const opened = await readFile(launch, target, seed, { own });
  if (!launch.recordedDigest || launch.recordedDigest === opened.digest) return opened;
  opened.dataset.close();
  // Either the file has changed, which the caller refuses, or the session is from a version that read it another way.
  const legacy = await readFile(launch, target, seed, { isLegacy: true });
  const message = `This session began with ${legacy.file} read as benchtop 0.1.0 reads it, which drops or rounds some values. It continues that way, so that all its results are of one workload. Start a new session to send those values.`;
  return { ...legacy, warnings: [...legacy.warnings, { code: 'dataset_read_as_before', message }] };
}

async function readFile(
  { settings, datasetCopy }: Launch,
  target: TargetPlan,
  seed: number,
  { own, isLegacy = false }: { own?: Iterable<FileRecord>; isLegacy?: boolean },
): Promise<OpenedFile> {
  const named = settings.commands ?? settings.dataset;
  const name = named ?? '-';
  const path = datasetCopy ?? resolve(name);
  const label = name === '-' ? 'standard input' : name;
  const found: FileInfo = own ? { format: "the program's rows" } : { encoding: settings.encoding };
  const folder = datasetCopy ? process.cwd() : dirname(path);
  const reader = rowReader(target, { settings, seed, found, folder, isLegacy });
  const labels = new RowLabels(
    groupColumn(settings['group-by']),
    target.kind === 'openai' ? settings.model : undefined,
  );
  const times = settings.replay ? new Timestamps(settings['replay-speed'] ?? 1, settings['timestamp-unit']) : null;
  const others = reader.expected.others?.concat(times ? TIME_COLUMNS : [], labels.columns);
  const source: RecordSource = own
    ? { records: own, name: `The dataset ${name}`, unit: 'index' }
    : await recordSource(settings, { path, name: label, expected: { ...reader.expected, others }, found });

  const { dataset, digest, ungroupedDigest, warnings } = await loadDataset({
    ...source,
    records: reader.join?.(source.records) ?? source.records,
    limit: settings['dataset-samples'] ?? null,
    shuffleSeed: settings.shuffle ? seed : null,
    times,
    rows: labels.around(reader.converter),
  }).catch((error: unknown) => {
    // A wrong guess at the encoding garbles the names of columns, so it may be the cause.
    const guess = encodingGuess(label, found, settings);
    throw guess !== null && error instanceof UsageError ? new UsageError(`${error.message}\n${guess}`) : error;
  });
  const { rows } = reader;
  if (settings['block-size'] && !rows.trace) {
    dataset.close();
    throw new OptionError(
      ['block-size'],
      `--block-size is for traces with "hash_ids", and ${label} holds text.\nLeave it out.`,
    );
  }

  const ignored = [...rows.columnUse.ignored, ...(found.unread ?? [])].filter(
    (column) => column !== times?.column && !labels.uses(column),
  );
  const { phrases = [], overridden = [] } = reader.describe?.(ignored) ?? {};
  const couldBeMultiTurn = target.kind === 'openai' && API_TRAITS[target.api].takesMessages && !isMultiTurn(settings);
  const guess = encodingGuess(label, found, settings);
  if (guess !== null) warnings.push({ code: 'encoding_assumed', message: guess });
  const detected = [
    ...describeFile(found),
    ...(source.phrases ?? []),
    ...(rows.detected ?? []),
    ...(times ? [times.describe(dataset.dueMs?.(dataset.size - 1) ?? 0, dataset.size)] : []),
    ...phrases,
  ];
  return {
    dataset,
    digest,
    ...(ungroupedDigest && { ungrouped_digest: ungroupedDigest }),
    labels,
    warnings: [
      ...warnings,
      ...ignoredColumnsWarnings(source.name, target.kind, { ignored, overridden, couldBeMultiTurn }),
    ],
    file: named === undefined ? null : own || datasetCopy ? name : path,
    column: rows.column,
    detected: oneLine(detected.join(', '), DETECTED_LENGTH),
    traced: Boolean(rows.trace),
    hasRequests: rows.hasRequests ?? false,
  };
}

function encodingGuess(label: string, { excerpt }: FileInfo, { encoding }: Settings): string | null {
  if (excerpt === undefined || encoding !== undefined) return null;
  return assumedEncoding(label, `If "${oneLine(excerpt)}" looks wrong, name its encoding with --encoding.`);
}
