import { findSession } from '../../../engine/client/find-session.js';
import { withSession } from '../../../engine/client/session-handle.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import { endedCount, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { readSummary } from '../../../engine/store/manifest.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatInteger, pluralize } from '../../../engine/util/format.js';
import type { Args } from '../command.js';
import { say } from '../output/print.js';
import { finish, untilEnded } from '../watch.js';

export async function wait({ words: [reference], flags }: Args): Promise<number> {
  const { folder } = await findSession(reference, 'read');
  const last = await withSession(folder, untilEnded);
  if (last === null) return EXIT.detached;
  const code = await finish(last);
  const shortfall = flags.strict ? describeShortfall(last) : null;
  if (shortfall === null) return code;
  say(`--strict: ${shortfall}`);
  return EXIT.failed;
}

/** Says what an ended session left undone. Returns `null` if it completed all that was planned. */
function describeShortfall({ samples, state, target, folder }: Snapshot): string | null {
  const { stages = [], configs = [] } = readSummary(folder) ?? {};
  // `continue` has replaced these stages with new ones, so what they left undone is not missing.
  const superseded = stages.filter((stage) => stage.superseded);
  const counting = (key: 'completed' | 'failed' | 'cancelled'): number =>
    superseded.reduce((count, stage) => count - stage.samples[key], samples[key]);
  const completed = counting('completed');
  const missing = {
    failed: counting('failed'),
    cancelled: counting('cancelled'),
    'never started': Math.max(0, (samples.planned ?? 0) - endedCount(samples)),
  };
  const reasons = Object.entries(missing).filter(([, count]) => count > 0);
  if (reasons.length > 0) {
    const total = reasons.reduce((sum, [, count]) => sum + count, completed);
    const listed = reasons.map(([reason, count]) => `${formatInteger(count)} ${reason}`).join(', ');
    return `${formatInteger(completed)} of ${pluralize(total, CAPABILITIES[target].noun)} completed; ${listed}.`;
  }
  const measured = configs.filter(({ outcome }) => outcome === 'completed').length;
  if (measured < configs.length) return `${measured} of ${pluralize(configs.length, 'configuration')} completed.`;
  const skipped = stages.filter((stage) => stage.skipped && !stage.superseded).length;
  if (skipped > 0) return `${pluralize(skipped, 'step')} ended early, because of skip.`;
  return samples.planned === null && state === 'stopped' ? 'the session was stopped before it had finished.' : null;
}
