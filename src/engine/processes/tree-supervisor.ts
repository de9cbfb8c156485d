import { nowMs } from '../util/clock.js';
import { DescriptorBudget } from './descriptor-budget.js';
import { reapChild } from './libc.js';
import { blankExit, type SpawnSpec, type TreeRequest } from './messages.js';
import { listsChildren, ownChildren, ownIdentity, type ProcessInfo } from './proc.js';
import { terminate } from './signals.js';
import { exitOf } from './spawn.js';
import { makeTreeTag, sessionTagOf, treeTagOf } from './tags.js';
import { Tree, type TreeHost } from './tree.js';
import { TreeMembers } from './tree-members.js';

/** Runs in the guardian. It starts trees, carries out requests on them, and decides which tree an orphan belongs to. */
export class TreeSupervisor {
  private readonly trees = new Map<number, Tree>();
  private readonly roots = new Map<number, Tree>();
  private readonly host: TreeHost;
  private readonly descriptors = new DescriptorBudget();
  private serial = 0;
  private closed = false;

  constructor(
    private readonly sessionTag: number,
    private readonly graceMs: number,
    /** `adopts` says that this process is a subreaper, which some emulators do not support. */
    private readonly adopts: boolean,
    private readonly channel: Pick<TreeHost, 'notify' | 'isBackedUp'>,
  ) {
    const canWalkChildren = adopts && listsChildren();
    this.host = {
      ...channel,
      graceMs,
      canWalkChildren,
      belongs: (each, to) => this.belongs(each, to),
      mayHaveOrphans: () => !canWalkChildren || ownChildren().some((pid) => !this.roots.has(pid)),
    };
  }

  async handle(request: TreeRequest): Promise<void> {
    const tree = this.trees.get(request.tree);
    if (request.op === 'spawn') return this.spawn(request.tree, request.spec);
    if (request.op === 'kill') return tree?.kill(request.graceMs);
    if (request.op === 'output-taken') return tree?.relay?.taken();
    const pids = await (request.op === 'signal' ? tree?.signal(request.signal) : tree?.[request.op]());
    this.channel.notify({ event: 'done', id: request.id, pids: pids ?? [] });
  }

  reap(): void {
    for (let child = reapChild(); child !== null; child = reapChild()) {
      this.roots.get(child.pid)?.reaped(exitOf(child.status));
      this.roots.delete(child.pid);
    }
  }

  /** Ends every descendant of this process, whether or not it can be traced to a tree. */
  async close(): Promise<void> {
    this.closed = true;
    const killAtMs = nowMs() + this.graceMs;
    // A tree that could not be signalled never ends, and must not keep this process from exiting.
    await Promise.allSettled([...this.trees.values()].map((tree) => tree.kill(this.graceMs).then(() => tree.ended)));
    const descendants = new TreeMembers({
      sinceTicks: ownIdentity().startTicks,
      includes: ({ pid, parent }) =>
        parent === process.pid || (!this.adopts && sessionTagOf(treeTagOf(pid) ?? 0) === this.sessionTag),
      withGroups: true,
      ownChildrenOnly: this.host.canWalkChildren,
    });
    await terminate(descendants, () => killAtMs);
    this.reap();
  }

  private async spawn(id: number, spec: SpawnSpec): Promise<void> {
    if (this.closed) return;
    const refusal = this.descriptors.take(spec);
    if (refusal !== null) return this.channel.notify({ event: 'ended', tree: id, ending: blankExit(refusal) });
    const tree = new Tree(id, this.unusedTag(), spec, this.host);
    if (tree.root !== null) this.roots.set(tree.root.pid, tree);
    this.trees.set(id, tree);
    const ending = await tree.ended;
    this.trees.delete(id);
    this.descriptors.release(spec);
    this.reap();
    this.channel.notify({ event: 'ended', tree: id, ending });
  }

  private belongs({ pid, parent, session, startTicks }: ProcessInfo, tree: Tree): boolean {
    // All our orphans come to this process, so a tag elsewhere is only a copy, as in a copied environment.
    if (parent !== process.pid) return !this.adopts && treeTagOf(pid) === tree.treeTag;
    const trees = [...this.trees.values()];
    const leader = trees.findLast(({ root }) => root?.pid === session);
    if (leader) return leader === tree;
    const treeTag = treeTagOf(pid);
    if (trees.some((each) => each.treeTag === treeTag)) return tree.treeTag === treeTag;
    // An untagged orphan ends with the last of the trees that could have started it.
    return trees.every(
      (other) => other === tree || other.isEnding || (other.root?.startTicks ?? Infinity) > startTicks,
    );
  }

  private unusedTag(): number {
    const treeTag = makeTreeTag(this.sessionTag, this.serial++);
    return [...this.trees.values()].some((tree) => tree.treeTag === treeTag) ? this.unusedTag() : treeTag;
  }
}
