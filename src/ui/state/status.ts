import type { Control } from '../../engine/protocol/control.js';
import type { Notice } from './prompt.js';
import { describeLevel, sampleNoun, type View } from './view.js';

const UNDER_WAY: Record<Control['verb'], string> = {
  pause: 'pausing',
  resume: 'resuming',
  hold: 'holding',
  stop: 'stopping',
  kill: 'killing',
  restart: 'restarting',
  'cancel-sample': 'cancelling',
  'retry-sample': 'queueing',
  'kill-job': 'killing',
  'remove-job': 'removing',
  'requeue-job': 'requeueing',
  'signal-job': 'signalling',
  'move-job': 'moving',
  load: 'changing the load of',
  skip: 'skipping a step of',
  cancel: 'cancelling',
};

/** Returns what stands above the footer: that the engine does not answer, and the latest result or else what is under way. */
export function noticesOf(view: View): Notice[] {
  const { unresponsive, ui } = view;
  const text = `The engine has not answered for ${unresponsive?.seconds} s. ${unresponsive?.cause ?? ''}`;
  const notices: (Notice | null)[] = [
    unresponsive && { tone: 'failed', text },
    ui.question ? null : latestNotice(view),
  ];
  return notices.filter((notice) => notice !== null);
}

function latestNotice(view: View): Notice | null {
  const { notice, wantedLoad, controls } = view;
  if (wantedLoad && notice?.tone !== 'refused')
    return { tone: 'pending', text: `changing to ${describeLevel(wantedLoad)}…` };
  const control = controls.at(-1)?.control;
  if (notice !== null || control === undefined) return notice;
  const subject =
    'sample' in control
      ? `${sampleNoun(view)} ${control.sample}`
      : ('worker' in control && control.worker) || 'the session';
  return { tone: 'pending', text: `${UNDER_WAY[control.verb]} ${subject}…` };
}
