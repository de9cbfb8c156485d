import { Stopwatch } from '../util/clock.js';
import { MAX_TIMER_MS } from '../util/deadline.js';
import type { TreeEvent, TreeHandle } from './guardian.js';
import type { SpawnSpec } from './messages.js';

const PAUSED_CHECK_MS = 50;

interface SpawnOptions {
  onEvent?(event: TreeEvent): void;
  /** The tree is killed after this much active time, counted from the start of its first process. */
  timeoutMs?: number;
}

interface ManagedTree extends TreeHandle {
  /** The first process, or the one that a `[PID]` line has named. */
  pid: number | null;
  timedOut: boolean;
}

/**
 * Pauses, resumes and kills a set of process trees as one. Each worker of a session has a manager, and so does a
 * program that uses the library.
 */
export class CancellationManager<Spec = SpawnSpec> {
  /** Active time, which stands still during a pause. Timeouts run on this clock. */
  readonly clock: Stopwatch;
  private readonly trees = new Set<ManagedTree>();

  constructor(
    private readonly guardian: () => { spawn(spec: Spec, onEvent: (event: TreeEvent) => void): TreeHandle },
    stalledMs?: (atMs: number) => number,
  ) {
    this.clock = new Stopwatch(stalledMs);
    this.clock.set(true);
  }

  get size(): number {
    return this.trees.size;
  }

  /** The PID of the oldest tree. */
  get pid(): number | null {
    return this.trees.values().next().value?.pid ?? null;
  }

  /** A tree that starts during a pause is paused at once. */
  spawn(spec: Spec, { onEvent, timeoutMs }: SpawnOptions = {}): ManagedTree {
    let timer: NodeJS.Timeout | undefined;
    const killAt = (deadlineMs: number): void => {
      const leftMs = deadlineMs - this.clock.read();
      tree.timedOut = leftMs <= 0;
      const waitMs = Math.min(this.clock.running ? leftMs : leftMs + PAUSED_CHECK_MS, MAX_TIMER_MS);
      if (tree.timedOut) tree.kill();
      else timer = setTimeout(killAt, waitMs, deadlineMs).unref();
    };
    const handle = this.guardian().spawn(spec, (event) => {
      if (event.event === 'pid') {
        if (tree.pid === null && timeoutMs !== undefined) killAt(this.clock.read() + timeoutMs);
        tree.pid = event.pid;
      }
      onEvent?.(event);
    });
    // A tree that is killed for another reason must not time out during its grace.
    const kill = (graceMs?: number): void => {
      clearTimeout(timer);
      handle.kill(graceMs);
    };
    const tree: ManagedTree = { ...handle, kill, pid: null, timedOut: false };
    this.trees.add(tree);
    if (!this.clock.running) void tree.pause();
    void tree.ended.then(() => {
      clearTimeout(timer);
      this.trees.delete(tree);
    });
    return tree;
  }

  /** Returns the PIDs that could not be stopped. */
  async pause(): Promise<number[]> {
    this.clock.set(false);
    return (await Promise.all(Array.from(this.trees, (tree) => tree.pause()))).flat();
  }

  async resume(): Promise<void> {
    if (this.clock.running) return;
    this.clock.set(true);
    await Promise.all(Array.from(this.trees, (tree) => tree.resume()));
  }

  /** Resolves once every tree is gone, with the PIDs that no signal could end. */
  async killAll(graceMs?: number): Promise<number[]> {
    const trees = [...this.trees];
    for (const tree of trees) tree.kill(graceMs);
    return (await Promise.all(trees.map((tree) => tree.ended))).flatMap(({ survivors }) => survivors);
  }
}
