import { findSession, isLive, listSessions } from '../../../engine/client/find-session.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { PANE_NAMES, type PaneName } from '../../state/view.js';
import { hasTerminal } from '../../terminal/theme.js';
import { type Args, textOf } from '../command.js';
import { loadDashboard, watch } from '../watch.js';

export async function attach(args: Args): Promise<number> {
  const readOnly = args.flags['read-only'] === true;
  const pane = paneNamed(textOf(args, 'pane'));
  const found = await choose(args.words[0], readOnly);
  if (found === null) return EXIT.detached;
  return watch(found.folder, { plain: false, readOnly, quitCancels: false, pane, mayBrowse: true });
}

function paneNamed(name: string | undefined): PaneName | null {
  if (name === undefined) return null;
  if (/^jobs?$/i.test(name)) return 'queue';
  const pane = PANE_NAMES.find((each) => [each, `${each}s`].some((form) => form === name.toLowerCase()));
  if (pane === undefined)
    throw new UsageError(`--pane takes one of jobs, ${PANE_NAMES.join(', ')}, not "${oneLine(name)}".`);
  return pane;
}

async function choose(reference: string | undefined, readOnly: boolean): Promise<Snapshot | null> {
  const live = reference === undefined && hasTerminal() ? (await listSessions()).filter(isLive) : [];
  if (live.length < 2) return live[0] ?? findSession(reference, readOnly ? 'read' : 'change');
  const [{ pickSession }] = await Promise.all([import('../../apps/picker.js'), loadDashboard()]);
  return pickSession(live);
}
