import { createReadStream } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { BadText, readText, withoutCtrlZ } from '../datasets/text.js';
import type { Report } from '../protocol/report.js';
import { fileCause, messageOf, UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { reportedLevels } from './levels.js';
import type { ComparedRun } from './run.js';
import { reportedSetup } from './settings.js';
import { summarySchema } from './summary-schema.js';

/** A longer file is something else, such as a dataset that was named by mistake. */
const MAX_LENGTH = 256 * 1024 * 1024;

/** Reads a saved `result_summary.json`, under any name and in any of the usual encodings. */
export async function readSummaryFile(file: string): Promise<ComparedRun> {
  const report = parseSummary(await readWhole(file), file);
  return {
    folder: dirname(resolve(file)),
    file,
    report,
    levels: reportedLevels(report),
    setup: reportedSetup(report),
    failedTooOften: false,
  };
}

async function readWhole(file: string): Promise<string> {
  async function* bytes(): AsyncGenerator<Buffer> {
    yield* createReadStream(file);
  }
  let text = '';
  try {
    for await (const piece of readText(bytes(), {})) {
      text += piece;
      if (text.length > MAX_LENGTH) break;
    }
  } catch (error) {
    if (error instanceof BadText) throw notASummary(file, error.problem);
    throw new UsageError(
      `Cannot read ${oneLine(file)}: ${fileCause(error)}.\nCheck the path, or list the sessions: benchtop ls`,
    );
  }
  if (text.length > MAX_LENGTH) throw notASummary(file, 'it is too large');
  return withoutCtrlZ(text).trim();
}

function parseSummary(text: string, file: string): Report {
  if (text === '') throw notASummary(file, 'it is empty');
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw notASummary(file, `it is not valid JSON (${oneLine(messageOf(error), 120)})`);
  }
  if (!isRecord(value) || !('stages' in value && 'throughput' in value && 'format' in value))
    throw notASummary(file, 'it is some other JSON');
  if (typeof value.format === 'number' && value.format > 1)
    throw new UsageError(
      `${oneLine(file)} was written by a newer benchtop, in format ${value.format}.\nUpgrade benchtop.`,
    );
  const [issue] = v.safeParse(summarySchema, value, { abortEarly: true }).issues ?? [];
  if (issue === undefined) return value as unknown as Report;
  const fault = issue.input === undefined ? 'is missing' : `has the wrong value ${oneLine(issue.received, 40)}`;
  throw notASummary(file, `its key ${oneLine(v.getDotPath(issue) ?? '')} ${fault}`);
}

function notASummary(file: string, problem: string): UsageError {
  return new UsageError(
    `${oneLine(file)} is not a result_summary.json: ${problem}.\nSave one with: benchtop report SESSION --json > baseline.json`,
  );
}
