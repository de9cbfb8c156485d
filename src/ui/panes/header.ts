import { hasEnded } from '../../engine/protocol/snapshot.js';
import { formatClock, formatCompact, formatPercent } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { isSide } from '../layout/shape.js';
import type { LoadedView } from '../state/view.js';
import { bar } from '../widgets/bar.js';
import { clip, dim, fit, joinFitting, type Line, spread, styled, type TextSpan, widthOf } from '../widgets/line.js';
import { SESSION_STYLES } from '../widgets/session-styles.js';
import { rateWords } from './queue-figures.js';
import { loadWords, sloWords, stepWords } from './stage-progress.js';
import { warningCount } from './warnings.js';

const [LEAST_BAR, LONGEST_BAR] = [8, 76];
/** The SLO stands beside the progress, from this column on, if it has 50 there. */
const SLO_COLUMN = 124;

/** What runs, whether it is healthy, and how far along it is. Further rows are for the SLO and a side pane's rates. */
export function header(view: LoadedView): Line[] {
  const { options, size, snapshot } = view;
  if (options.pane !== null && options.pane !== 'queue' && options.pane !== 'stages') return [identity(view)];
  if (snapshot.slo !== null && size.columns >= SLO_COLUMN + 50)
    return [identity(view), [...fit(progress(view), SLO_COLUMN), ...sloWords(view, size.columns - SLO_COLUMN)]];
  const top = [identity(view), progress(view), ...(snapshot.slo === null ? [] : [sloWords(view, size.columns)])];
  if (options.pane !== null || !isSide(size) || size.rows < 12) return top;
  const inFlight = hasEnded(snapshot.state) ? [] : [[formatCompact(snapshot.samples.in_flight), dim(' in flight')]];
  return [...top, joinFitting([...rateWords(view, true), ...inFlight], size.columns)];
}

function identity(view: LoadedView): Line {
  const { snapshot, options, size, report } = view;
  const ended = hasEnded(snapshot.state);
  const eta = isSide(size) || ended ? [] : [dim('  ETA '), formatClock(snapshot.eta_s).padStart(5)];
  const times = [formatClock(report?.duration_s ?? snapshot.elapsed_s), ...eta];
  const room = size.columns - widthOf(times) - 1;
  const simulated = snapshot.simulated ? [' ', styled('accent', size.columns < 40 ? 'SIM' : 'SIMULATED')] : [];
  const labels = [stateWord(view), ...simulated];
  const name = clip([styled('bold', oneLine(snapshot.name, 32))], Math.max(4, room - widthOf(labels) - 2));
  const down = ended ? 0 : snapshot.workers.filter(({ state }) => state === 'down').length;
  const readOnly = options.readOnly && !ended ? 'read-only' : null;
  const parts = [
    [...name, '  ', ...labels],
    ...(down > 0 ? [[styled('bad', `${down} down`)]] : []),
    ...warningCount(view),
    ...(readOnly ? [[readOnly]] : []),
    loadWords(view),
    ...[snapshot.host, snapshot.model].flatMap((text) => (text ? [[oneLine(text, 60)]] : [])),
  ];
  return spread(joinFitting(parts, room), times, size.columns);
}

function stateWord({ silence, snapshot: { state, warmup } }: LoadedView): TextSpan {
  if (silence) return styled('bad', 'NO ANSWER');
  if (warmup && state === 'running') return styled('accent', 'WARM-UP ');
  return styled(SESSION_STYLES[state], state.toUpperCase().padEnd(8));
}

function progress(view: LoadedView): Line {
  const { samples, progress: value, warmup, state } = view.snapshot;
  const { size } = view;
  const step = warmup ? [] : stepWords(view);
  const withBar = (share: number, style: 'accent' | 'dim', figures: Line): Line => [
    ...step,
    ...bar({ value: share, width: Math.min(LONGEST_BAR, size.columns - widthOf([...step, ...figures]) - 1), style }),
    ' ',
    ...figures,
  ];
  const outOf = (count: number, all: number): Line => [
    formatCompact(count).padStart(formatCompact(all).length + 2),
    dim(`/${formatCompact(all)}`),
  ];
  if (warmup && !hasEnded(state))
    return withBar(warmup.issued / warmup.planned, 'dim', [
      dim(' warm-up'),
      ...outOf(warmup.issued, warmup.planned),
      dim(' sent'),
    ]);
  const ended = samples.completed + samples.failed + samples.cancelled;
  const count = [
    ...(samples.planned === null ? [formatCompact(ended).padStart(8)] : outOf(ended, samples.planned)),
    dim(' ended'),
  ];
  const share = formatPercent(value === null ? null : Math.floor(value * 100)).padStart(4);
  const failed = styled(samples.failed > 0 ? 'bad' : 'dim', `${formatCompact(samples.failed).padStart(4)} failed`);
  const cancelled = samples.cancelled > 0 ? [dim(`  ${formatCompact(samples.cancelled)} cancelled`)] : [];
  const longer = [...(isSide(size) ? [] : [[share, ...count, failed, ...cancelled]]), [share, failed, ...cancelled]];
  const fitting = longer.find((figures) => widthOf([...step, ...figures]) + LEAST_BAR < size.columns);
  return withBar(value ?? 0, 'accent', fitting ?? [share, failed]);
}
