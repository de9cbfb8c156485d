import { useEffect, useRef } from 'react';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { useTerminal } from './use-terminal.js';

/** Rings the terminal's bell when the session ends or a worker dies. */
export function useBell(snapshot: Snapshot | null): void {
  const terminal = useTerminal();
  const seen = useRef<Snapshot | null>(null);
  useEffect(() => {
    if (callsForBell(seen.current, snapshot)) terminal.bell();
    seen.current = snapshot;
  }, [snapshot, terminal]);
}

/** Says whether the session ended or a worker died between two snapshots. The first snapshot never counts. */
export function callsForBell(before: Snapshot | null, now: Snapshot | null): boolean {
  if (before === null || now === null || hasEnded(before.state)) return false;
  return hasEnded(now.state) || deathsIn(now) > deathsIn(before);
}

function deathsIn({ workers }: Snapshot): number {
  return workers.reduce((sum, { deaths }) => sum + deaths, 0);
}
