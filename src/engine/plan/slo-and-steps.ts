import { nextLevel } from '../load/steps.js';
import type { Steps } from '../protocol/load.js';
import type { TargetKind } from '../protocol/plan.js';
import type { Slo } from '../protocol/slo.js';
import { OptionError, type Settings } from './options.js';

const ATTAINMENT = 0.99;
/** Search steps are timed, because at a high rate a fixed count would end before a queue could build up. */
const SEARCH_STEP_MS = 20_000;
const LENGTH_FLAGS = ['samples', 'duration', 'min-duration', 'max-duration', 'min-samples', 'repeat'] as const;

export function planSteps(settings: Settings): Steps | null {
  const steps = settings.sweep ?? settings['find-max'] ?? null;
  if (steps === null) return null;
  const flag = settings.sweep ? 'sweep' : 'find-max';
  const rival = (['find-max', 'rate', 'burst', 'replay', steps.knob] as const).find(
    (name) => name !== flag && settings[name],
  );
  if (rival)
    throw new OptionError(
      [flag, rival],
      `--${flag} sets the load, so it does not go together with --${rival}. Leave out one of them.`,
    );
  if (flag === 'find-max' && !settings.slo)
    throw new OptionError(
      ['find-max', 'slo'],
      "--find-max needs to know what counts as holding the load. Add, for example: --slo 'ttft<500ms'",
    );
  return isTimedSearch(settings) && steps.knob === 'rate' ? { ...steps, confirm: true } : steps;
}

export function withFirstStep(settings: Settings, steps: Steps | null): Settings {
  if (steps === null) return settings;
  const length = isTimedSearch(settings) ? { duration: SEARCH_STEP_MS } : {};
  return { ...settings, [steps.knob]: nextLevel(steps, []), ...length };
}

/** Whether this is a search whose step length the user left to benchtop. */
function isTimedSearch(settings: Settings): boolean {
  return settings['find-max'] !== undefined && !LENGTH_FLAGS.some((name) => settings[name]);
}

export function planSlo(settings: Settings, kind: TargetKind): Slo | null {
  const { slo: bounds, 'slo-attainment': attainment } = settings;
  if (bounds === undefined) return null;
  const streamed = bounds.find(({ figure }) => figure !== 'latency');
  if (streamed && (kind === 'command' || settings['no-stream'])) {
    throw new OptionError(
      kind === 'command' ? ['slo'] : ['no-stream', 'slo'],
      `${kind === 'command' ? 'Jobs' : 'Replies under --no-stream'} have no ${streamed.figure.toUpperCase()}, so --slo ${streamed.text} cannot be judged. Bound latency instead.`,
    );
  }
  const grouping = bounds.some(({ group }) => group) && { group_by: settings['group-by'] };
  return { bounds, attainment: attainment ?? ATTAINMENT, attainment_is_gate: attainment !== undefined, ...grouping };
}
