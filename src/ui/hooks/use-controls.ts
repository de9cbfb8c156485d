import type { Dispatch } from 'react';
import type { SessionHandle } from '../../engine/protocol/control.js';
import { stepKey } from '../../engine/protocol/snapshot.js';
import type { Action } from '../reducers/dashboard.js';
import type { PendingControl, View } from '../state/view.js';
import { useRequests } from './use-requests.js';
import type { Feeds } from './use-session-data.js';
import { useDelay, useNoticeExpiry } from './use-timers.js';

/** Each change of load starts a stage, so quick presses are merged. This is longer than a keyboard's repeat delay. */
const SETTLE_MS = 700;

/** Sends the controls that keys have put into the view, and shows what came of each. */
export function useControls(session: SessionHandle, view: View, dispatch: Dispatch<Action>, feeds: Feeds): void {
  const send = async ({ control, step, load }: PendingControl): Promise<string> => {
    try {
      // The snapshot on the screen may be from before the step's end.
      if (step !== undefined && stepKey(await session.snapshot()) !== step)
        throw new Error('That stage has already ended, so nothing was changed.');
      const outcome = session.control(control);
      feeds.snapshots.refresh();
      return await outcome;
    } finally {
      feeds.queries.expire();
      feeds.snapshots.refresh();
      // The next press of + or - must start from the load that now holds.
      if (load !== undefined) await feeds.snapshots.next().then(feeds.flush);
    }
  };
  useRequests(view.controls, send, (pending, notice) => dispatch({ type: 'control-ended', pending, notice }));
  useDelay(view.wantedLoad, SETTLE_MS, () => dispatch({ type: 'load-chosen' }));
  useNoticeExpiry(view.notice, () => dispatch({ type: 'notice-expired' }));
}
