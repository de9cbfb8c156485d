import type { FileRecord } from '../datasets/file-record.js';
import type { Settings } from '../plan/options.js';
import type { OwnParts } from '../plan/plan.js';
import { messageOf, UsageError } from '../util/errors.js';
import { exactInteger, mapLongIntegers, stringifyExact } from '../util/json-exact.js';
import { isRecord } from '../util/values.js';
import { OwnTargetAdapter } from './custom-target.js';
import type { OwnOptions } from './session-options.js';
import type { OwnDataset } from './types.js';

/** Fits a program's own parts to the engine. `fail` ends the session when one of them breaks. */
export function ownParts(options: OwnOptions, settings: Settings, fail: (message: string) => void): OwnParts {
  const { dataset, scheduler, target, keepTargetOpen = false } = options;
  const clash =
    (dataset &&
      (['dataset', 'grid', 'commands', 'input-tokens', 'prefix-tokens'] as const).find((name) => settings[name])) ||
    (scheduler && (['rate', 'burst', 'replay', 'sweep', 'find-max', 'ramp'] as const).find((name) => settings[name])) ||
    (target && settings.command && 'command');
  if (clash)
    throw new UsageError(
      `The flag "${clash}" does not go together with a part of your own that does the same job. Leave out one of them.`,
    );
  return {
    records: dataset && recordsOf(dataset),
    schedule: scheduler && checked(scheduler, fail),
    target: target && new OwnTargetAdapter(target, keepTargetOpen),
  };
}

function* recordsOf(dataset: OwnDataset): Generator<FileRecord> {
  for (let index = 0; index < dataset.length; index++) {
    const value = mapLongIntegers(dataset.at(index), exactInteger);
    const columns = Object.entries(isRecord(value) ? value : { '': value }).filter(
      ([, each]) => each !== null && each !== undefined,
    );
    const words = (): Record<string, string> =>
      Object.fromEntries(columns.map(([name, each]) => [name, typeof each === 'string' ? each : stringifyExact(each)]));
    yield { line: index, value, words };
  }
}

function* checked(times: Iterable<number>, fail: (message: string) => void): Generator<number> {
  let previousMs = 0;
  try {
    for (const atMs of times) {
      if (!Number.isFinite(atMs) || atMs < previousMs)
        throw new Error(`it gave ${atMs} after ${previousMs}, and its times must not fall`);
      previousMs = atMs;
      yield atMs;
    }
  } catch (error) {
    fail(`The scheduler failed: ${messageOf(error)}.`);
  }
}
