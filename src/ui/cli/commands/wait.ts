import { findSession } from '../../../engine/client/find-session.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatInteger, pluralize } from '../../../engine/util/format.js';
import { endedCount } from '../../text/session-words.js';
import type { Args } from '../command.js';
import { say } from '../output/print.js';
import { finish, untilEnded } from '../watch.js';
import { withSession } from '../with-session.js';

export async function wait({ words: [reference], flags }: Args): Promise<number> {
  const { folder } = await findSession(reference, 'read');
  const last = await withSession(folder, untilEnded);
  if (last === null) return EXIT.detached;
  const code = await finish(last);
  const shortfall = flags.strict ? describeShortfall(last) : null;
  if (shortfall === null) return code;
  say(shortfall);
  return EXIT.failed;
}

/** Says what an ended session left undone. Returns `null` if it completed all that was planned. */
function describeShortfall({ samples, state, target }: Snapshot): string | null {
  const { planned, completed, failed, cancelled } = samples;
  const ended = endedCount(samples);
  const total = Math.max(planned ?? 0, ended);
  if (completed === total)
    return planned === null && state === 'stopped' ? '--strict: the session was stopped before its time was up.' : null;
  const reasons = Object.entries({ failed, cancelled, 'never started': total - ended })
    .filter(([, count]) => count > 0)
    .map(([reason, count]) => `${formatInteger(count)} ${reason}`);
  const all = pluralize(total, CAPABILITIES[target].noun);
  return `--strict: ${formatInteger(completed)} of ${all} completed; ${reasons.join(', ')}.`;
}
