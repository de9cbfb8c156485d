import type { AgentLauncher } from '../../../engine/hosts/remote/agent-command.js';
import { AgentConnection } from '../../../engine/hosts/remote/agent-connection.js';
import type { AgentSettings } from '../../../engine/hosts/remote/messages.js';
import { RemoteHost } from '../../../engine/hosts/remote/remote-host.js';
import { RemoteLogs } from '../../../engine/hosts/remote/remote-logs.js';
import type { RemoteSampler } from '../../../engine/hosts/remote/remote-sampler.js';
import { hostUseOf } from '../../../engine/protocol/gpus.js';
import type { HostStatus } from '../../../engine/protocol/hosts.js';
import { messageOf } from '../../../engine/util/errors.js';
import type { NodeView } from '../../state/machine.js';

/** The wait doubles with each failure in a row, because every try is a login or a Slurm step. */
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [5000, 60_000];
/** A node that was up for less than this counts as having failed again. */
const STEADY_MS = 60_000;

/** Reads one node for `top`, and connects again whenever that fails. */
export class WatchedNode {
  /** The connection is held apart from `remote`, so that quitting can also end an ssh that is still connecting. */
  private connection: AgentConnection;
  /** It outlives its connection, so that a lost node's GPUs keep their places. */
  private remote: RemoteHost | null = null;
  private cause: string | null = null;
  private failures = 0;
  private retry: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly launcher: AgentLauncher,
    private readonly sampling: AgentSettings['sampler'],
  ) {
    this.connection = new AgentConnection(launcher);
    void this.follow();
  }

  get host(): string {
    return this.launcher.host;
  }

  get agent(): AgentConnection {
    return this.connection;
  }

  get sampler(): RemoteSampler | null {
    return this.remote?.sampler ?? null;
  }

  view(): NodeView {
    const { host, sampler, cause } = this;
    const reading = sampler?.latest();
    const processes = sampler?.latestDevices()?.devices.flatMap((gpu) => gpu.processes ?? []) ?? [];
    return {
      host,
      state: this.state(),
      cause,
      hostUse: reading ? hostUseOf(reading) : null,
      sampler: sampler?.health() ?? { state: 'loading' },
      processes: new Map(sampler?.details().map((detail) => [detail.pid, detail])),
      taggedPids: processes.flatMap(({ pid, owner }) => (owner && owner.treeTag !== null ? pid : [])),
    };
  }

  /** A node that has never answered has no status. */
  status(): HostStatus | null {
    const state = this.state();
    if (state === 'connecting' || state === 'unreachable') return null;
    return this.remote && { ...this.remote.status(), state };
  }

  /** No new connection is made after this call. The caller closes the agent. */
  stopRetrying(): void {
    this.isStopped = true;
    clearTimeout(this.retry);
  }

  private state(): NodeView['state'] {
    if (this.sampler === null) return this.cause === null ? 'connecting' : 'unreachable';
    if (this.cause !== null) return 'lost';
    return this.agent.isSilent || this.agent.isLost ? 'silent' : 'up';
  }

  private async follow(): Promise<void> {
    const { agent } = this;
    try {
      this.remote = await RemoteHost.connect(
        this.launcher,
        { logs: new RemoteLogs(), graceMs: null, sampler: this.sampling },
        agent,
      );
      this.cause = null;
      agent.onLost = async (cause) => {
        this.cause = cause;
      };
      const steady = setTimeout(() => {
        this.failures = 0;
      }, STEADY_MS).unref();
      await agent.ended;
      clearTimeout(steady);
    } catch (error) {
      // The next step follows on a line of its own. The screen has no room for it, and `doctor` prints it.
      this.cause = messageOf(error).replace(/\n.*/s, '');
    }
    if (this.isStopped) return;
    this.retry = setTimeout(
      () => {
        this.connection = new AgentConnection(this.launcher);
        void this.follow();
      },
      Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS),
    );
  }
}
