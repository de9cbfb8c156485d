import type { TreeEvent, TreeHandle } from '../../processes/guardian.js';
import { hostUseOf, UNKNOWN_HOST_USE } from '../../protocol/gpus.js';
import type { HostStatus } from '../../protocol/hosts.js';
import type { Host, WorkerSpec } from '../host.js';
import type { AgentLauncher } from './agent-command.js';
import { AgentConnection, type AgentEvent } from './agent-connection.js';
import type { AgentSettings, NodeFacts, TargetEvent } from './messages.js';
import type { RemoteLogs } from './remote-logs.js';
import { RemoteReservations } from './remote-reservations.js';
import { RemoteSampler } from './remote-sampler.js';
import { RemoteTrees } from './remote-trees.js';

export interface NodeOptions extends Pick<AgentSettings, 'graceMs' | 'sampler'> {
  logs: RemoteLogs;
  runsJobs?: boolean;
}

/** A node, which an agent serves over its standard input and output. */
export class RemoteHost implements Host {
  readonly runtimeDir: string;
  /** The variables that say which GPUs may be used there. */
  readonly env: NodeJS.ProcessEnv;
  readonly sampler: RemoteSampler;
  readonly reservations: RemoteReservations;
  onTargetEvent: (event: TargetEvent) => void = () => undefined;
  onStall: (durationMs: number) => void = () => undefined;
  private readonly trees: RemoteTrees;

  private constructor(
    readonly name: string,
    readonly address: string,
    readonly agent: AgentConnection,
    facts: NodeFacts,
    { logs, graceMs }: NodeOptions,
  ) {
    this.runtimeDir = facts.runtimeDir;
    this.env = facts.env;
    this.sampler = new RemoteSampler(name, agent, facts.inventory);
    this.reservations = new RemoteReservations(name, agent, () => this.sampler.onPoll());
    this.reservations.reservedByOthers = facts.reservedByOthers;
    this.trees = new RemoteTrees(name, agent, logs, graceMs);
    agent.onEvent = (event) => this.receive(event);
  }

  /**
   * Starts the node's agent. It rejects, with the next step, if the node cannot be used. A caller that passes its own
   * `agent` can close it while it is still connecting.
   */
  static async connect(
    launcher: AgentLauncher,
    options: NodeOptions,
    agent: AgentConnection = new AgentConnection(launcher, options.runsJobs),
  ): Promise<RemoteHost> {
    try {
      const { hostname, paddingBytes } = await agent.greet();
      const { graceMs, sampler } = options;
      const { forwardedEnv: env, isSlurm: holdsExits } = launcher;
      const facts = await agent.call('open', { env, graceMs, sampler, holdsExits, paddingBytes });
      await agent.measureClock();
      return new RemoteHost(launcher.host, hostname, agent, facts, options);
    } catch (error) {
      await agent.close();
      throw error;
    }
  }

  get isLost(): boolean {
    return this.agent.isLost;
  }

  get isSilent(): boolean {
    return this.agent.isSilent;
  }

  spawn(spec: WorkerSpec, onEvent: (event: TreeEvent) => void): TreeHandle {
    return this.trees.spawn(spec, onEvent);
  }

  freePort(): Promise<number> {
    return this.agent.call('freePort', null);
  }

  isListening(url: string): Promise<boolean> {
    return this.agent.call('isListening', url);
  }

  status(): HostStatus {
    const { wasLost, isSilent, clock } = this.agent;
    return {
      host: this.name,
      state: wasLost ? 'lost' : isSilent ? 'silent' : 'up',
      ...hostUseOf(this.sampler.latest() ?? UNKNOWN_HOST_USE),
      clock_offset_ms: Math.round(clock.aheadMs),
      round_trip_ms: Math.round(100 * clock.roundTripMs) / 100,
    };
  }

  private receive(message: AgentEvent): void {
    if (message.event === 'tree') this.trees.happened(message.tree, message.happened);
    else if (message.event === 'ended') this.trees.ended(message.tree, message.ending);
    else if (message.event === 'outage') this.sampler.outage(message.reason, message.health);
    else if (message.event === 'stalled') this.onStall(message.durationMs);
    else if (message.event === 'reading') {
      this.reservations.reservedByOthers = message.reservedByOthers;
      this.sampler.take(message);
    } else this.onTargetEvent(message);
  }
}
