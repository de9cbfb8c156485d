import type { Guardian } from '../../processes/guardian.js';
import { gpuHost } from '../../protocol/gpu-id.js';
import type { HostStatus } from '../../protocol/hosts.js';
import type { ReadingOptions } from '../../telemetry/sampler/readings.js';
import { TIMED_OUT, within } from '../../util/deadline.js';
import { BenchtopError, messageOf } from '../../util/errors.js';
import { pluralize } from '../../util/format.js';
import type { Reservations } from '../gpu-reservations.js';
import type { HostListener, Hosts } from '../host.js';
import type { AgentLauncher } from '../remote/agent-command.js';
import { type NodeOptions, RemoteHost } from '../remote/remote-host.js';
import { RemoteLogs } from '../remote/remote-logs.js';
import type { Allocation } from '../slurm/allocation.js';
import { ClusterSampler } from './cluster-sampler.js';

/** A slow controller holds up a cancel for no longer than this. */
const ENDING_CHECK_MS = 2000;

interface ClusterOptions extends Omit<NodeOptions, 'logs'>, Pick<ReadingOptions, 'onReading'> {
  /** The cluster takes this over, and releases it at the end. */
  allocation: Allocation | null;
}

/** The nodes of a session. */
export class Cluster implements Hosts {
  readonly sampler: ClusterSampler;
  readonly reservations: Reservations = {
    holds: (gpu) => this.get(gpuHost(gpu)).reservations.holds(gpu),
    take: (device) => this.get(device.host).reservations.take(device),
    isAvailable: (device) => this.get(device.host).reservations.isAvailable(device),
    keepOnly: (isWanted) => {
      for (const node of this.nodes) node.reservations.keepOnly(isWanted);
    },
    settled: async () => {
      await Promise.all(this.nodes.map((node) => node.reservations.settled()));
    },
  };
  private readonly byName: Map<string | undefined, RemoteHost>;
  readonly allocation: Allocation | null;
  private listener: HostListener | null = null;

  private constructor(
    readonly nodes: readonly RemoteHost[],
    { allocation, onReading }: ClusterOptions,
  ) {
    this.allocation = allocation;
    this.byName = new Map(nodes.map((node) => [node.name, node]));
    this.sampler = new ClusterSampler(
      nodes.map(({ sampler }) => sampler),
      onReading,
    );
  }

  /** Starts an agent on every node. If one cannot be used, it ends the others and rejects. */
  static async connect(launchers: AgentLauncher[], options: ClusterOptions): Promise<Cluster> {
    const logs = new RemoteLogs();
    const results = await Promise.allSettled(launchers.map((each) => RemoteHost.connect(each, { ...options, logs })));
    const cluster = new Cluster(
      results.flatMap((each) => (each.status === 'fulfilled' ? each.value : [])),
      options,
    );
    const faults = results.flatMap((each) => (each.status === 'rejected' ? messageOf(each.reason) : []));
    if (faults.length === 0) return cluster;
    await cluster.close();
    const others =
      faults.length > 1
        ? `\n${pluralize(faults.length - 1, 'other node')} failed too. See all with benchtop doctor --hosts or --slurm.`
        : '';
    throw new BenchtopError(faults[0] + others);
  }

  get(name: string | undefined): RemoteHost {
    const node = this.byName.get(name);
    if (node === undefined) throw new Error(`${name ?? 'This machine'} is not one of the session's nodes.`);
    return node;
  }

  /** Each node has its own guardian. One on this machine only looks after an allocation that the session asked for. */
  openGuardian(): Guardian | null {
    return this.allocation?.guardian ?? null;
  }

  status(): HostStatus[] {
    return this.nodes.map((node) => node.status());
  }

  describe(): { nodes: string[]; slurm_job: string | null } {
    return { nodes: this.nodes.map(({ name }) => name), slurm_job: this.allocation?.id ?? null };
  }

  listen(listener: HostListener): void {
    this.listener = listener;
    this.allocation?.watch((cause) => listener.allocationEnds(cause, false));
    for (const node of this.nodes) {
      node.onStall = (durationMs) => listener.stalled(node.name, durationMs);
      node.agent.onLost = (cause) => this.lost(node, cause);
      if (node.isLost) void this.lost(node, 'it went away while the session was starting');
    }
  }

  async noticeAllocationEnd(): Promise<void> {
    if (!this.allocation?.holdsThisProcess) return;
    const ending = await within(ENDING_CHECK_MS, this.allocation.whyEnded());
    if (ending !== null && ending !== TIMED_OUT) this.listener?.allocationEnds(ending, true);
  }

  async close(): Promise<void> {
    this.listener = null;
    await this.sampler.close();
    await Promise.all(this.nodes.map(({ agent }) => agent.close()));
    await this.allocation?.release();
  }

  private async lost({ name, agent }: RemoteHost, cause: string): Promise<void> {
    const ending = (await this.allocation?.whyEnded()) ?? null;
    // A node that went with its allocation has not failed.
    agent.wasLost = ending === null;
    if (ending !== null) this.listener?.allocationEnds(ending, true);
    else
      this.listener?.lost(
        name,
        cause,
        this.nodes.some(({ isLost }) => !isLost),
      );
  }
}
