import { describeExit } from '../processes/describe-exit.js';
import type { TreeHandle } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';
import { formatDuration } from '../util/format.js';
import { shellWords } from '../util/text.js';

const TRIAL_MS = 30_000;

export type Trial = { works: true } | { works: false; warning: string } | null;

/** Runs a launcher on `true`, to see whether it works here. `null` if the worker was ended meanwhile. */
export async function tryLauncher(
  spec: SpawnSpec,
  spawn: (spec: SpawnSpec) => TreeHandle,
  activeMs: () => number,
): Promise<Trial> {
  const tree = spawn({ ...spec, argv: [...spec.argv, 'true'], log: null });
  const deadlineMs = activeMs() + TRIAL_MS;
  const watchdog = setInterval(() => activeMs() > deadlineMs && tree.kill(), 250);
  const ending = await tree.ended.finally(() => clearInterval(watchdog));
  const late = activeMs() > deadlineMs;
  if (ending.signalled && !late) return null;
  if (!late && ending.exit.kind === 'code' && ending.exit.code === 0) return { works: true };
  const lastLine = ending.cause?.text ?? ending.lastLines.at(-1);
  const cause = late
    ? `no end after ${formatDuration(TRIAL_MS)}`
    : describeExit(ending) + (lastLine ? `, "${lastLine}"` : '');
  return {
    works: false,
    warning: `The launcher does not work here, so it is left out: ${shellWords(spec.argv)} (${cause}).`,
  };
}
