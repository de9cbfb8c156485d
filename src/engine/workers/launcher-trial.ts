import type { WorkerSpec } from '../hosts/host.js';
import type { CancellationManager } from '../processes/cancellation-manager.js';
import { describeExit, succeeded } from '../processes/describe-exit.js';
import { formatDuration } from '../util/format.js';
import { shellWords } from '../util/text.js';

const TRIAL_MS = 30_000;

export type LauncherTrial = { works: true } | { works: false; warning: string } | null;

/** Runs `--launcher` on `true` to see whether it works here. Returns `null` if the worker was ended meanwhile. */
export async function tryLauncher(
  spec: WorkerSpec,
  processes: CancellationManager<WorkerSpec>,
): Promise<LauncherTrial> {
  const tree = processes.spawn({ ...spec, argv: [...spec.argv, 'true'], log: null }, { timeoutMs: TRIAL_MS });
  const ending = await tree.ended;
  if (ending.signalled && !tree.timedOut) return null;
  if (!tree.timedOut && succeeded(ending)) return { works: true };
  const lastLine = ending.cause?.text ?? ending.lastLines.at(-1);
  const cause = tree.timedOut
    ? `it did not exit within ${formatDuration(TRIAL_MS)}`
    : describeExit(ending) + (lastLine ? `, "${lastLine}"` : '');
  return {
    works: false,
    warning: `The launcher does not work here, so it is left out: ${shellWords(spec.argv)} (${cause}).`,
  };
}
