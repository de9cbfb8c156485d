import type { GpuStatus, HostUse, SamplerHealth } from '../../engine/protocol/gpus.js';
import type { ProcessDetail } from '../../engine/protocol/processes.js';
import type { Snapshot } from '../../engine/protocol/snapshot.js';

export interface LiveSession {
  /** The snapshot is the last one received, if the engine is not answering. */
  snapshot: Snapshot;
  answering: boolean;
  /** The session tag that its workers' processes carry. */
  family?: number | null;
}

export const HISTORY_LENGTH_S = 300;

/** One GPU's values by the second, oldest first, for `HISTORY_LENGTH_S` at most. `null` is a second without a value. */
export interface GpuHistory {
  util_percent: (number | null)[];
  memory_used_mb: (number | null)[];
}

/** All that `top` draws. */
export interface MachineView {
  host: string;
  hostUse: HostUse | null;
  sampler: SamplerHealth;
  gpus: GpuStatus[];
  /** The session tag of each tagged GPU process, by PID. */
  sessionTags: ReadonlyMap<number, number>;
  /** The GPU processes that can be identified from here, by PID. One that has gone is missing. */
  processes: ReadonlyMap<number, ProcessDetail>;
  inContainer: boolean;
  /** Each GPU's history, by its number. It is `null` for a single reading. */
  history: ReadonlyMap<number, GpuHistory> | null;
  sessions: LiveSession[];
}

export const NO_READING: MachineView = {
  host: '',
  hostUse: null,
  sampler: { state: 'loading' },
  gpus: [],
  sessionTags: new Map(),
  processes: new Map(),
  inContainer: false,
  history: null,
  sessions: [],
};

export interface Owner {
  session: string;
  /** `null` while the session's own readings lack the process. */
  worker: string | null;
}

/** The sessions' GPU processes, by PID. A tag names the session, and only that session knows the worker. */
export function ownersOf({ sessions, sessionTags }: MachineView): Map<number, Owner> {
  const owners = new Map<number, Owner>();
  for (const [pid, tag] of sessionTags) {
    const session = sessions.find((each) => each.family === tag)?.snapshot.session;
    if (session !== undefined) owners.set(pid, { session, worker: null });
  }
  for (const { snapshot, answering } of sessions) {
    const { session, gpus } = snapshot;
    // The PIDs of a session that does not answer may have been reused since.
    for (const { pid, worker } of gpus.flatMap(({ processes }) => processes ?? []))
      if (worker !== null && (answering || owners.get(pid)?.session === session)) owners.set(pid, { session, worker });
  }
  return owners;
}
