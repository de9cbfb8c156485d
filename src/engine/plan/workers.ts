import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { GpuId } from '../protocol/gpu-id.js';
import type { WorkersPlan } from '../protocol/plan.js';
import { UsageError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { commandOf } from './cluster-options.js';
import { limitOr } from './load.js';
import { placeOnNodes } from './node-workers.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

const READY_TIMEOUT_MS = 120_000;

/** `gpus` are the ones chosen by `--gpus`, if it was given. `nodes` are there in a session on several machines. */
export function planWorkers(settings: Settings, gpus: GpuId[] | null, nodes?: string[]): WorkersPlan {
  const cwd = resolve(settings.cwd ?? '.');
  const command = commandOf(settings);
  // The nodes check their own folders.
  if (nodes === undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`--cwd ${cwd} is not a folder. Check the path.`);
  const count = settings.workers ?? (settings.url?.length || 1);
  return {
    command,
    launcher: settings.launcher ?? [],
    cwd,
    env: workerEnv(settings),
    ...(nodes && command
      ? placeOnNodes(settings, nodes, gpus)
      : { gpus: gpus === null ? Array.from({ length: count }, () => []) : assignGpus(settings, gpus) }),
    ...(settings['nodes-per-worker'] !== undefined && { follower_args: settings['follower-args'] ?? [] }),
    ready_line: settings['ready-line'] ?? null,
    ready_timeout_ms: limitOr(settings['ready-timeout'], READY_TIMEOUT_MS),
    restarts: settings.restarts ?? 0,
    grace_ms: settings.grace ?? null,
  };
}

/** Workers inherit the whole environment, so a bare name only has to be there. */
export function workerEnv(settings: Settings): Record<string, string> {
  const env = new Map<string, string>();
  const entries = (settings.env ?? []).map((entry) => entry.split('='));
  for (const [name = '', value] of new Map(entries.map(([key, ...rest]) => [key, rest]))) {
    if (value.length > 0) env.set(name, value.join('='));
    else if (process.env[name] === undefined)
      throw new UsageError(
        `The workers need the variable ${name}, which is not set. Export it, or write --env ${name}=value.`,
      );
  }
  return Object.fromEntries(env);
}

function assignGpus(settings: Settings, gpus: GpuId[]): GpuId[][] {
  const each = settings['gpus-per-worker'] ?? 1;
  const groups = Math.floor(gpus.length / each);
  const have = `${pluralize(gpus.length, 'GPU')} (${gpus.join(',')})`;
  if (groups === 0 || (Array.isArray(settings.gpus) && gpus.length % each !== 0)) {
    throw new OptionError(
      ['gpus-per-worker', 'gpus'],
      `--gpus-per-worker ${each} does not divide ${have}. Change it, or --gpus.`,
    );
  }
  const count = settings.workers ?? groups;
  if (count > groups && !settings['share-gpus']) {
    throw new OptionError(
      ['gpus', 'workers', 'share-gpus'],
      `${count} workers need ${count * each} GPUs, and --gpus gives ${have}.\nLower --workers, or add --share-gpus.`,
    );
  }
  return Array.from({ length: count }, (_, index) =>
    gpus.slice((index % groups) * each, ((index % groups) + 1) * each),
  );
}
