import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { formatClock, formatCompact, formatFixed, formatPercent } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { cellsOf } from '../text/cells.js';
import { clamp, idList } from '../text/numbers.js';
import { paceOf } from '../text/pace.js';
import { bar } from '../widgets/bar.js';
import { dim, fit, joinFitting, type Line, styled } from '../widgets/line.js';
import { rule } from '../widgets/rule.js';
import { SESSION_STYLES } from '../widgets/session-styles.js';
import type { LiveSession } from './view.js';

const FULL_COLUMNS = 76;

export function sessionLines(sessions: LiveSession[], columns: number): Line[] {
  const longest = Math.max(0, ...sessions.map(({ snapshot }) => cellsOf(oneLine(snapshot.session))));
  const nameWidth = clamp(longest, 0, columns >= FULL_COLUMNS ? columns / 4 : columns - 21) | 0;
  return [
    rule('Sessions', [[dim(sessions.length === 0 ? 'none live' : `${sessions.length} live`)]], columns, false),
    ...sessions.flatMap((session) => linesOf(session, nameWidth, columns)),
  ];
}

function linesOf({ snapshot, answering }: LiveSession, nameWidth: number, columns: number): Line[] {
  const { session, state, simulated, progress, eta_s, samples, workers } = snapshot;
  const pace = paceOf(snapshot, null);
  const lead = [
    ...fit([styled('bold', oneLine(session))], nameWidth),
    '  ',
    answering ? styled(SESSION_STYLES[state], state.toUpperCase().padEnd(9)) : styled('bad', 'NO ANSWER'),
    ...(simulated ? [' ', styled('accent', 'SIMULATED')] : []),
  ];
  const gauge = [
    ...bar({ value: progress ?? 0, width: columns >= 100 ? 20 : 8, style: 'accent' }),
    formatPercent(progress === null ? null : Math.floor(progress * 100)).padStart(5),
  ];
  const pinned = [...new Set(workers.flatMap(({ gpus }) => gpus))].sort((a, b) => a - b);
  const ended = formatCompact(samples.completed + samples.failed + samples.cancelled);
  const parts: Line[] = [
    gauge,
    [dim('ETA '), formatClock(answering ? eta_s : null).padStart(5)],
    ...(samples.failed > 0 ? [[styled('bad', `${formatCompact(samples.failed)} failed`)]] : []),
    ...(pinned.length > 0 ? [[dim('GPU '), idList(pinned)]] : []),
    [ended.padStart(6), dim(samples.planned === null ? ' ended' : `/${formatCompact(samples.planned)} ended`)],
    [
      formatFixed(answering ? pace.value : null).padStart(4),
      dim(` ${CAPABILITIES[snapshot.target].noun}s/${pace.unit}`),
    ],
    [oneLine(snapshot.load)],
  ];
  return columns >= FULL_COLUMNS ? [joinFitting([lead, ...parts], columns)] : [lead, joinFitting(parts, columns)];
}
