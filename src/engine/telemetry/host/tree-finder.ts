import { readStartTicks } from '../../processes/proc.js';
import { treeTagOf } from '../../processes/tags.js';
import { entryPoint } from '../../util/package-files.js';
import { listFolder, readText } from '../../util/system-files.js';

/** Lists the PIDs of each tagged tree. Other processes are inspected only once, so thousands of them cost little. */
export class TreeFinder {
  private readonly sinceTicks: number;
  private readonly guardianScript = entryPoint('guardian');
  private readonly others = new Set<string>();
  private members = new Map<string, number>();

  constructor(enginePid: number) {
    this.sinceTicks = readStartTicks(enginePid) ?? 0;
  }

  find(): Map<number, number[]> {
    const names = listFolder('/proc') ?? [];
    const members = new Map<string, number>();
    let othersSeen = 0;
    for (const name of names) {
      const treeTag = this.others.has(name) ? null : (this.members.get(name) ?? this.classify(Number(name)));
      if (treeTag === null) {
        this.others.add(name);
        othersSeen++;
      } else if (treeTag !== 'later') members.set(name, treeTag);
    }
    if (othersSeen < this.others.size) this.forgetEnded(new Set(names));
    this.members = members;
    const trees = new Map<number, number[]>();
    for (const [name, treeTag] of members) {
      const pids = trees.get(treeTag) ?? [];
      pids.push(Number(name));
      trees.set(treeTag, pids);
    }
    return trees;
  }

  private classify(pid: number): number | 'later' | null {
    if (!Number.isInteger(pid) || (readStartTicks(pid) ?? -1) < this.sinceTicks) return null;
    // The guardian has a tree's tag while it starts that tree, and its child is a copy of it until the exec.
    if (readText(`/proc/${pid}/cmdline`)?.includes(this.guardianScript)) return 'later';
    const treeTag = treeTagOf(pid);
    return Number.isSafeInteger(treeTag) ? treeTag : null;
  }

  /** The PIDs of dead processes will be reused. */
  private forgetEnded(alive: Set<string>): void {
    for (const name of this.others) if (!alive.has(name)) this.others.delete(name);
  }
}
