import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { ProcessAction } from '../../../engine/protocol/processes.js';
import { capitalized, oneLine } from '../../../engine/util/text.js';
import { yesOrNo } from '../../state/prompt.js';
import type { TopChange, TopRequest, TopView } from '../../state/top.js';
import { selectedItem } from '../../state/top-cursor.js';
import { commandOf, pidOn } from '../../state/top-processes.js';
import { select } from './moves.js';

const QUOTED_LENGTH = 50;

/** Asks whether to act on the process at the cursor, or says why that cannot be done. */
export function controlProcess(view: TopView, action: ProcessAction): TopChange {
  const item = selectedItem(view);
  if (item?.pane === 'sessions') return { refusal: 'To control a session, press Enter to attach to it.' };
  if (item?.pane !== 'processes') return { refusal: 'No process is selected. Press ↓ or Tab.' };
  const { host, user, detail, owner, role } = item.process;
  const pid = pidOn(item.process);
  if (detail === undefined)
    return { refusal: `Process ${pid} cannot be identified from here, so it is not signalled.` };
  if (!detail.own)
    return { refusal: `Process ${pid} belongs to ${user ?? 'another user'}. benchtop signals only your own.` };
  if (action === 'pause' && role === 'desktop')
    return { refusal: `Process ${pid} draws your desktop, so pausing it would freeze this screen too.` };
  const verb = action === 'interrupt' && detail.state === 'T' ? 'Resume and interrupt' : capitalized(action);
  // The cursor must stay on this process while the question is open.
  const ask = (subject: string, request: TopRequest): TopChange => ({
    ui: { ...select(view, item).ui, question: yesOrNo(`${verb} ${subject}?`, { request: { ...request, host } }) },
  });
  const name = `process ${pid} (${oneLine(commandOf(item.process) ?? '', QUOTED_LENGTH)})`;
  if (owner === undefined) return ask(name, { action, process: detail });
  if (action === 'interrupt') return ask(`${name} of ${owner.session}`, { action, process: detail });

  // A worker is controlled through its session. A direct pause would distort the timings, and a direct kill would
  // count as a crash.
  const session = view.machine.sessions.find(({ snapshot }) => snapshot.session === owner.session)?.snapshot;
  if (owner.worker === null || session === undefined)
    return { refusal: `Process ${pid} belongs to ${owner.session}. Attach to that session to control it.` };
  const subject = action === 'kill' && CAPABILITIES[session.target].processPerSample ? 'the job on' : 'worker';
  return ask(`${subject} ${owner.worker} of ${owner.session}, with its ${name}`, {
    action,
    process: detail,
    session: { folder: session.folder, control: { verb: action, worker: owner.worker } },
  });
}
