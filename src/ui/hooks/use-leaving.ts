import { useApp } from 'ink';
import { type Dispatch, useEffect, useState } from 'react';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import type { Action } from '../reducers/dashboard.js';
import type { View } from '../state/view.js';
import { useTerminalEvent } from './use-terminal.js';
import { useDelay } from './use-timers.js';

/** How long a demo that has lost its terminal waits to see its session end. */
const LAST_WAIT_MS = 3000;

/** `lost` means that the terminal has gone, or that a signal asked the program to leave. */
export type Departure = 'ended' | 'detached' | 'lost';

/** Closes the dashboard when the session ends, the user leaves or the terminal is lost. */
export function useLeaving({ options, snapshot, leaving, wantedLoad }: View, dispatch: Dispatch<Action>): void {
  const { exit } = useApp();
  const [lost, setLost] = useState(false);
  const ended = !options.browse && snapshot !== null && hasEnded(snapshot.state);
  const left = leaving === 'now' || (leaving === 'after-load' && wantedLoad === null);
  const departure: Departure | null = ended || (left && options.browse) ? 'ended' : left ? 'detached' : null;

  useEffect(() => {
    if (departure !== null) exit(departure);
  }, [departure, exit]);

  useTerminalEvent('lost', () => {
    if (!lost && options.quitCancels) dispatch({ type: 'control', control: { verb: 'cancel' } });
    setLost(true);
  });
  useDelay(lost || null, options.quitCancels ? LAST_WAIT_MS : 0, () => exit('lost' satisfies Departure));
}
