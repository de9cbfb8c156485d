import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';

/** Says whether the session ended or a worker died between two snapshots. The first snapshot never counts. */
export function callsForBell(before: Snapshot | null, now: Snapshot | null): boolean {
  if (before === null || now === null || hasEnded(before.state)) return false;
  return hasEnded(now.state) || deathsIn(now) > deathsIn(before);
}

function deathsIn({ workers }: Snapshot): number {
  return workers.reduce((sum, { deaths }) => sum + deaths, 0);
}
