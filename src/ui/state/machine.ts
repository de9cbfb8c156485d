import type { GpuId } from '../../engine/protocol/gpu-id.js';
import type { GpuStatus, HostUse, SamplerHealth } from '../../engine/protocol/gpus.js';
import type { HostStatus } from '../../engine/protocol/hosts.js';
import type { ProcessDetail } from '../../engine/protocol/processes.js';
import type { Snapshot } from '../../engine/protocol/snapshot.js';

export interface LiveSession {
  /** The snapshot is the last one received, if the engine is not answering. */
  snapshot: Snapshot;
  answering: boolean;
  /** The session tag that its workers' processes carry. */
  sessionTag?: number | null;
}

export const HISTORY_LENGTH_S = 300;

/** One GPU's values by the second, oldest first, for `HISTORY_LENGTH_S` at most. `null` is a second without a value. */
export interface GpuHistory {
  util_percent: (number | null)[];
  memory_used_mb: (number | null)[];
}

/** A node that `top` watches. */
export interface NodeView {
  host: string;
  /** An `unreachable` node has never answered. It is tried again, as a `lost` one is. */
  state: HostStatus['state'] | 'connecting' | 'unreachable';
  /** Why the node is lost or unreachable. */
  cause: string | null;
  hostUse: HostUse | null;
  sampler: SamplerHealth;
  /** The node's GPU processes that can be identified there, by PID. */
  processes: ReadonlyMap<number, ProcessDetail>;
  /** The PIDs of those that a session has started. */
  taggedPids: number[];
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
  history: ReadonlyMap<GpuId, GpuHistory> | null;
  sessions: LiveSession[];
  /** With nodes, the GPUs are theirs, and `hostUse`, `sessionTags` and `processes` are empty. */
  nodes?: NodeView[];
  /** The nodes that have answered at some time, as the table of GPUs takes them. */
  hosts?: HostStatus[];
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

/** A node's process may belong to a session that was started on another machine. */
const UNNAMED_SESSION: Owner = { session: 'a session', worker: null };

export function nodeOf({ nodes }: MachineView, host: string | undefined): NodeView | undefined {
  return nodes?.find((node) => node.host === host);
}

/**
 * The sessions' GPU processes on this machine or on one node, by PID. A tag names the session, and only that session
 * knows the worker.
 */
export function ownersOf(machine: MachineView, host: string = machine.host): Map<number, Owner> {
  const { sessions, sessionTags } = machine;
  const owners = new Map<number, Owner>(nodeOf(machine, host)?.taggedPids.map((pid) => [pid, UNNAMED_SESSION]));
  for (const [pid, tag] of sessionTags) {
    const session = sessions.find((each) => each.sessionTag === tag)?.snapshot.session;
    if (session !== undefined) owners.set(pid, { session, worker: null });
  }
  for (const { snapshot, answering } of sessions) {
    const { session } = snapshot;
    const gpus = snapshot.gpus.filter((gpu) => (gpu.host ?? machine.host) === host);
    // The PIDs of a session that does not answer may have been reused since.
    for (const { pid, worker } of gpus.flatMap(({ processes }) => processes ?? []))
      if (worker !== null && (answering || owners.get(pid)?.session === session)) owners.set(pid, { session, worker });
  }
  return owners;
}
