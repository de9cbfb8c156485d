import type { WorkerSpec } from '../../hosts/host.js';
import type { AgentApi, FromAgent } from '../../hosts/remote/messages.js';
import type { TreeHandle } from '../../processes/guardian.js';
import type { ServedNode } from './open-node.js';

/** The driver may list a process for a while after it has ended. */
const REMEMBER_MS = 60_000;

/** Answers the engine's calls about the process trees on this node. */
export class NodeTrees {
  readonly api: Pick<AgentApi, 'spawn' | 'pause' | 'resume' | 'signal' | 'kill' | 'outputTaken'> = {
    spawn: ({ tree, spec }) => void this.spawn(tree, spec),
    pause: async (tree) => (await this.trees.get(tree)?.pause()) ?? [],
    resume: async (tree) => this.trees.get(tree)?.resume(),
    signal: async ({ tree, name }) => (await this.trees.get(tree)?.signal(name)) ?? [],
    kill: ({ tree, graceMs }) => this.trees.get(tree)?.kill(graceMs),
    outputTaken: (tree) => this.node.guardian.outputTaken(tree),
  };
  private readonly trees = new Map<number, TreeHandle>();
  private readonly workers = new Map<number, string>();

  /** `awaitSlurmSignal` resolves once a signal that has ended a process would have reached the agent too. */
  constructor(
    private readonly node: ServedNode,
    private readonly send: (message: FromAgent) => void,
    private readonly awaitSlurmSignal: () => Promise<void>,
  ) {}

  workerOf(treeTag: number): string | null {
    return this.workers.get(treeTag) ?? null;
  }

  private async spawn(tree: number, spec: WorkerSpec): Promise<void> {
    let treeTag = 0;
    let exitReported = Promise.resolve();
    const handle = this.node.host.spawn(spec, (happened) => {
      const report = (): void => this.send({ event: 'tree', tree, happened });
      if (happened.event === 'pid') {
        treeTag = happened.treeTag;
        this.workers.set(treeTag, spec.worker);
      }
      if (happened.event === 'exited') exitReported = this.awaitSlurmSignal().then(report);
      else report();
    });
    this.trees.set(tree, handle);
    const ending = await handle.ended;
    await exitReported;
    this.trees.delete(tree);
    this.send({ event: 'ended', tree, ending });
    setTimeout(() => this.workers.delete(treeTag), REMEMBER_MS).unref();
  }
}
