import { fileURLToPath } from 'node:url';
import { OPTIONS, type Settings } from '../plan/options.js';
import { parseSettings } from '../plan/settings.js';
import type { Warning } from '../protocol/report.js';
import { UsageError } from '../util/errors.js';
import { isRecord } from '../util/values.js';
import type { OwnDataset, SessionOptions } from './types.js';
import { warnOfUnknownOptions } from './unknown-options.js';

const KNOWN = ['flags', 'dataset', 'scheduler', 'target', 'keepTargetOpen'] satisfies (keyof SessionOptions)[];

/** The options that replace a part of the engine. */
export interface OwnOptions extends Pick<SessionOptions, 'scheduler' | 'target' | 'keepTargetOpen'> {
  dataset?: OwnDataset;
}

/** Checks what a program gave `startSession`, which in plain JavaScript may be anything. */
export function readOptions(options: SessionOptions): { settings: Settings; own: OwnOptions; warnings: Warning[] } {
  check(isRecord(options), 'its argument must be an object, such as { flags: { url: "localhost:8000" } }');
  const warnings = warnOfUnknownOptions('startSession', options, KNOWN, flagHint);
  const { flags, dataset, scheduler, target, keepTargetOpen } = options;
  check(!flags || isRecord(flags), '"flags" must be an object, such as { concurrency: 4 }');
  check(!target || typeof target.serve === 'function', '"target" must be an object with a method serve(sample)');
  check(
    !scheduler || (typeof scheduler !== 'string' && typeof scheduler[Symbol.iterator] === 'function'),
    '"scheduler" must be an iterable of times in milliseconds, such as an array or what a generator returns',
  );
  const given = Object.fromEntries(Object.entries(flags || {}).filter(([, value]) => value !== undefined));
  const own: OwnOptions = { scheduler, target, keepTargetOpen };
  if (typeof dataset === 'string' || dataset instanceof URL) {
    check(given.dataset === undefined, 'both "dataset" and "flags.dataset" name a file. Leave out one of them');
    given.dataset = pathOf(dataset);
  } else if (dataset) {
    check(
      typeof dataset.length === 'number' && typeof dataset.at === 'function' && !Buffer.isBuffer(dataset),
      '"dataset" must be the path of a file, an array of rows, or an object with length and at(index)',
    );
    own.dataset = dataset;
  }
  const settings = parseSettings(given, 'the flags of startSession');
  if (settings['dry-run'])
    throw new UsageError('"dry-run" belongs to the command line. Leave it out, or use: benchtop run --dry-run');
  return { settings, own, warnings };
}

function pathOf(file: string | URL): string {
  if (typeof file === 'string') return file;
  check(file.protocol === 'file:', '"dataset" must be a file on this machine. Download it first');
  return fileURLToPath(file);
}

function flagHint(name: string): string | undefined {
  const flag = name.replace(/_|(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase();
  return flag === 'command' || Object.hasOwn(OPTIONS, flag) ? ` Write it as flags: { '${flag}': … }.` : undefined;
}

function check(isValid: boolean, problem: string): void {
  if (!isValid) throw new UsageError(`startSession: ${problem}.`);
}
