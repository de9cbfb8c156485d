import type { Guardian, TreeEvent, TreeHandle } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';

/** The process trees of one worker, paused, resumed and ended as one. */
export class Trees {
  private readonly pids = new Map<TreeHandle, number | null>();
  private paused = false;

  constructor(
    private readonly guardian: Guardian | null,
    private readonly survived: (pids: number[]) => void,
  ) {}

  /** The first process of the oldest tree. */
  get pid(): number | null {
    return this.pids.values().next().value ?? null;
  }

  /** A tree that starts during a pause is paused at once. */
  spawn(spec: SpawnSpec, notice?: (notice: TreeEvent) => void): TreeHandle {
    if (this.guardian === null) throw new Error('This session has no guardian to start a process.');
    const tree = this.guardian.spawn(spec, (each) => {
      if (each.event === 'pid') this.pids.set(tree, each.pid);
      notice?.(each);
    });
    this.pids.set(tree, null);
    if (this.paused) void tree.pause();
    void tree.ended.then(({ survivors }) => {
      this.pids.delete(tree);
      if (survivors.length > 0) this.survived(survivors);
    });
    return tree;
  }

  /** Returns the PIDs that could not be stopped. */
  async pause(): Promise<number[]> {
    this.paused = true;
    return (await Promise.all([...this.pids.keys()].map((tree) => tree.pause()))).flat();
  }

  async resume(): Promise<void> {
    if (!this.paused) return;
    this.paused = false;
    await Promise.all([...this.pids.keys()].map((tree) => tree.resume()));
  }

  async end(graceMs: number): Promise<void> {
    const trees = [...this.pids.keys()];
    for (const tree of trees) tree.kill(graceMs);
    await Promise.all(trees.map((tree) => tree.ended));
  }
}
