import { rebuildReport } from '../../../engine/daemon/rebuild-report.js';
import type { ExportFormat } from '../../../engine/exports/common/export-format.js';
import { exportSession } from '../../../engine/exports/export-session.js';
import { EXPORT_FORMATS } from '../../../engine/exports/formats.js';
import { BenchtopError, codeOf, EXIT, fileCause, fileRemedy, UsageError } from '../../../engine/util/errors.js';
import { didYouMean } from '../../../engine/util/suggest.js';
import { oneLine } from '../../../engine/util/text.js';
import { own } from '../../../engine/util/values.js';
import type { Args } from '../command.js';
import { findEnded } from '../find-ended.js';
import { print, printJson, say } from '../output/print.js';
import { formatSummary } from '../output/summary/summary.js';

export async function report({ words: [reference], flags }: Args): Promise<number> {
  const format = chosenFormat(flags);
  const { folder } = await findEnded(reference, flags.force === true);
  const built = await rebuildReport(folder, flags['events-csv'] === true);
  if (format !== null) await printPieces(exportSession(folder, built, format));
  else if (flags.json || flags.format === 'json') printJson(built);
  else print(formatSummary(built, folder));
  if (built.failure !== null) say(built.failure);
  return EXIT.ok;
}

function chosenFormat({ format: name, json }: Args['flags']): ExportFormat | null {
  if (typeof name !== 'string' || name === 'json') return null;
  const format = own(EXPORT_FORMATS, name);
  const names = Object.keys(EXPORT_FORMATS);
  if (format === undefined)
    throw new UsageError(
      `There is no format "${oneLine(name, 40)}".${name === 'html' ? " The session's folder always has report.html." : didYouMean(name, names)}\nPass --format with one of these: ${names.join(', ')}, json.`,
    );
  if (json) throw new UsageError(`--format ${name} and --json do not go together. Leave out one of them.`);
  return format;
}

/** Waits for each write, so that a slow reader builds no queue in memory. It stops if the reader has gone. */
async function printPieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) {
    const error = await new Promise((resolve) => process.stdout.write(piece, resolve));
    if (codeOf(error) === 'EPIPE') return;
    if (error)
      throw new BenchtopError(
        `Cannot write the output: ${fileCause(error)}.\n${fileRemedy(error)}, or redirect it elsewhere.`,
      );
  }
}
