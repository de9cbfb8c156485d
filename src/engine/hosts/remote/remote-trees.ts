import type { TreeEvent, TreeHandle } from '../../processes/guardian.js';
import { blankExit, type Cause, type TreeExit } from '../../processes/messages.js';
import type { WorkerSpec } from '../host.js';
import type { AgentConnection } from './agent-connection.js';
import type { RemoteLog, RemoteLogs } from './remote-logs.js';

interface RemoteTree {
  log: RemoteLog | null;
  onEvent(event: TreeEvent): void;
  end(exit: TreeExit): void;
}

/** The process trees on one node. */
export class RemoteTrees {
  private readonly trees = new Map<number, RemoteTree>();
  private nextId = 0;

  /** `graceMs` is that of `--grace`, which replaces the grace of each kill. */
  constructor(
    private readonly host: string,
    private readonly agent: AgentConnection,
    private readonly logs: RemoteLogs,
    private readonly graceMs: number | null,
  ) {
    void agent.ended.then(() => this.loseAll());
  }

  spawn(spec: WorkerSpec, onEvent: (event: TreeEvent) => void): TreeHandle {
    const { agent } = this;
    const tree = this.nextId++;
    const log = spec.log === null ? null : this.logs.open(spec.log, this.host);
    const ended = new Promise<TreeExit>((end) => this.trees.set(tree, { log, onEvent, end }));
    agent.tell('spawn', { tree, spec: { ...spec, log: null, relaysLog: log !== null } });
    if (agent.isLost) void agent.ended.then(() => this.loseAll());
    return {
      ended,
      pause: () => agent.call('pause', tree).catch(() => []),
      resume: () => agent.call('resume', tree).catch(() => undefined),
      signal: (name) => agent.call('signal', { tree, name }).catch(() => []),
      kill: (graceMs) => agent.tell('kill', { tree, graceMs: this.graceMs ?? graceMs }),
    };
  }

  happened(id: number, event: TreeEvent): void {
    const tree = this.trees.get(id);
    if (event.event === 'output') tree?.log?.write(event.pieces, () => this.agent.tell('outputTaken', event.tree));
    else tree?.onEvent(event);
  }

  ended(id: number, ending: TreeExit): void {
    const { clock } = this.agent;
    const { span, cause, gpuOutOfMemory } = ending;
    const moved = (each: Cause | null): Cause | null => each && { ...each, atMs: clock.toMonotonic(each.atMs) };
    void this.end(id, {
      ...ending,
      span: span && { fromMs: clock.toMonotonic(span.fromMs), toMs: clock.toMonotonic(span.toMs) },
      cause: moved(cause),
      gpuOutOfMemory: moved(gpuOutOfMemory),
    });
  }

  private loseAll(): void {
    for (const id of this.trees.keys()) void this.end(id, blankExit({ kind: 'lost', host: this.host }));
  }

  private async end(id: number, ending: TreeExit): Promise<void> {
    const tree = this.trees.get(id);
    this.trees.delete(id);
    await tree?.log?.close();
    tree?.end(ending);
  }
}
