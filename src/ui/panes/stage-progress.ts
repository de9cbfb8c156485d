import { hasEnded, type StagePoint } from '../../engine/protocol/snapshot.js';
import { formatFixed, formatShare } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { isSide } from '../layout/shape.js';
import { wantedWords } from '../state/load-debouncer.js';
import { stagesOf } from '../state/stages.js';
import type { LoadedView } from '../state/view.js';
import { dim, joinFitting, type Line, styled, widthOf } from '../widgets/line.js';

/** "step 3/5" or "search 4/~7", with a space after it. */
export function stepWords({ snapshot: { step, state } }: LoadedView): Line {
  if (step === null) return [];
  const about = step.searching && state !== 'completed' ? '~' : '';
  return [dim(step.searching ? 'search ' : 'step '), styled('bold', String(step.number)), dim(`/${about}${step.of} `)];
}

export function loadWords({ snapshot, wantedLoad }: LoadedView): Line {
  return wantedLoad ? [styled('accent', `→ ${wantedWords(wantedLoad)}`)] : [oneLine(snapshot.load, 60)];
}

/** How the stage under way stands against the SLO. An ended session of several stages has a count instead. */
export function sloWords(view: LoadedView, width: number): Line {
  const { slo, state } = view.snapshot;
  const stages = stagesOf(view);
  const bounds = [dim(oneLine(slo?.join(', ') ?? ''))];
  const judged = stages.filter(({ met }) => met !== null).length;
  if (hasEnded(state) && stages.length > 1 && judged > 0) {
    const count = (verdict: boolean): number => stages.filter(({ met }) => met === verdict).length;
    const missed = count(false) > 0 ? [dim(', '), styled('bad', `missed in ${count(false)}`)] : [];
    return joinFitting([[dim('SLO met in '), `${count(true)} of ${judged}`, ...missed], bounds], width);
  }
  const stage = stages.at(-1);
  const share = [dim('SLO '), formatShare(stage?.attainment ?? null).padStart(isSide(view.size) ? 0 : 5)];
  const goodput = formatFixed(stage?.goodput_per_s ?? null).padStart(4);
  const verdict = verdictOf(stage, view.snapshot.slo_attainment);
  const full = [...share, dim('  goodput '), goodput, dim('/s'), ...verdict];
  if (widthOf(full) <= width) return joinFitting([full, bounds], width);
  const brief = [...share, ' ', goodput, dim('/s')];
  return [...brief, ...verdict];
}

/** A stage that has no verdict yet has its misses pointed out, once they are more than the SLO allows. */
function verdictOf(stage: StagePoint | undefined, required: number | null): Line {
  const { met = null, attainment = null } = stage ?? {};
  if (met !== null) return ['  ', met ? styled('good', 'met') : styled('bad', 'MISSED')];
  if (attainment === null || attainment >= (required ?? 1)) return [];
  return ['  ', styled('warning', `${Math.round((1 - attainment) * 100)}% missed`)];
}
