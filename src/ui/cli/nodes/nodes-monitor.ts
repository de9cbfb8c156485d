import { hostname } from 'node:os';
import { ClusterSampler } from '../../../engine/hosts/cluster/cluster-sampler.js';
import type { AgentLauncher } from '../../../engine/hosts/remote/agent-command.js';
import type { GpuId } from '../../../engine/protocol/gpu-id.js';
import { monotonicMs } from '../../../engine/util/clock.js';
import { holdsWithin } from '../../../engine/util/deadline.js';
import { formatDuration } from '../../../engine/util/format.js';
import { type GpuHistory, type LiveSession, type MachineView, NO_READING, type NodeView } from '../../state/machine.js';
import { extendHistory } from '../gpu-history.js';
import { LiveSessions, liveSessions } from '../live-sessions.js';
import { CPU_WAIT_MS, LIVE_SAMPLING, QUICK_SAMPLING, SCAN_TICKS, TICK_MS } from '../machine-monitor.js';
import { closeAgents } from './close-agents.js';
import { WatchedNode } from './watched-node.js';

/** This is longer than ssh tries to connect, so that a single reading has ssh's own cause. */
const CONNECT_WAIT_MS = 25_000;

/** Follows several nodes and this machine's sessions. A view holds what has arrived, so no node can hold it up. */
export class NodesMonitor {
  readonly nodes: WatchedNode[];
  private readonly sessions = new LiveSessions();
  private history: ReadonlyMap<GpuId, GpuHistory> = new Map();
  private historyAtMs = 0;
  private ticks = 0;

  constructor(launchers: AgentLauncher[]) {
    this.nodes = launchers.map((launcher) => new WatchedNode(launcher, LIVE_SAMPLING));
  }

  /** Delivers a view at once, and then one a second until the returned function is called. */
  subscribe(onView: (view: MachineView) => void): () => void {
    onView(this.tick());
    const timer = setInterval(() => onView(this.tick()), TICK_MS);
    return () => clearInterval(timer);
  }

  close(): void {
    this.sessions.close();
    closeNodes(this.nodes);
  }

  private tick(): MachineView {
    if (this.ticks++ % SCAN_TICKS === 0) this.sessions.scan();
    void this.sessions.refresh();
    const view = viewOf(this.nodes, this.sessions.latest);
    const atMs = monotonicMs();
    this.history = extendHistory(this.history, view.gpus, Math.round((atMs - this.historyAtMs) / TICK_MS));
    this.historyAtMs = atMs;
    return { ...view, history: this.history };
  }
}

/** Takes one reading of every node that answers in time. */
export async function readNodes(launchers: AgentLauncher[]): Promise<MachineView> {
  const nodes = launchers.map((launcher) => new WatchedNode(launcher, QUICK_SAMPLING));
  const all = (holds: (node: NodeView) => boolean) => (): boolean => nodes.every((node) => holds(node.view()));
  try {
    await holdsWithin(
      CONNECT_WAIT_MS,
      all(({ state }) => state !== 'connecting'),
    );
    // The CPU's load is the difference between two readings.
    await holdsWithin(
      CPU_WAIT_MS,
      all(({ state, hostUse }) => state !== 'up' || (hostUse?.cpu_percent ?? null) !== null),
    );
    const view = viewOf(nodes, await liveSessions());
    const late = {
      state: 'unreachable',
      cause: `it did not answer within ${formatDuration(CONNECT_WAIT_MS)}`,
    } as const;
    return { ...view, nodes: view.nodes?.map((node) => (node.state === 'connecting' ? { ...node, ...late } : node)) };
  } finally {
    closeNodes(nodes);
  }
}

function viewOf(watched: WatchedNode[], sessions: LiveSession[]): MachineView {
  const nodes = watched.map((node) => node.view());
  const samplers = watched.flatMap(({ sampler }) => sampler ?? []);
  const joined = new ClusterSampler(samplers, undefined);
  const sampler = nodes.every(({ state }) => state === 'unreachable')
    ? ({ state: 'unavailable', reason: 'no node can be reached' } as const)
    : joined.health();
  const hosts = watched.flatMap((node) => node.status() ?? []);
  return { ...NO_READING, host: hostname(), sampler, gpus: joined.gpus(), sessions, nodes, hosts };
}

function closeNodes(nodes: WatchedNode[]): void {
  for (const node of nodes) node.stopRetrying();
  closeAgents(nodes.map(({ agent }) => agent));
}
