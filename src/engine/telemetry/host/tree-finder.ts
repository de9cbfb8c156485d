import { readStartTicks } from '../../processes/proc.js';
import { treeTagOf } from '../../processes/tags.js';
import { entryPoint } from '../../util/package-files.js';
import { listFolder, readText } from './system-files.js';

/** Finds the processes of the marked trees. Any other process is looked at once, so thousands of them cost little. */
export class TreeFinder {
  private readonly sinceTicks: number;
  private readonly guardianScript = entryPoint('guardian');
  private readonly others = new Set<string>();
  private members = new Map<string, number>();

  constructor(enginePid: number) {
    this.sinceTicks = readStartTicks(enginePid) ?? 0;
  }

  /** The PIDs of each mark. */
  find(): Map<number, number[]> {
    const names = listFolder('/proc') ?? [];
    const members = new Map<string, number>();
    let othersSeen = 0;
    for (const name of names) {
      const mark = this.others.has(name) ? null : (this.members.get(name) ?? this.classify(Number(name)));
      if (mark === null) {
        this.others.add(name);
        othersSeen++;
      } else if (mark !== 'later') members.set(name, mark);
    }
    if (othersSeen < this.others.size) this.forgetEnded(new Set(names));
    this.members = members;
    const trees = new Map<number, number[]>();
    for (const [name, mark] of members) {
      const pids = trees.get(mark) ?? [];
      pids.push(Number(name));
      trees.set(mark, pids);
    }
    return trees;
  }

  private classify(pid: number): number | 'later' | null {
    if (!Number.isInteger(pid) || (readStartTicks(pid) ?? -1) < this.sinceTicks) return null;
    // A guardian wears a tree's mark while it starts one, and its child is a copy of it until the command runs.
    if (readText(`/proc/${pid}/cmdline`)?.includes(this.guardianScript)) return 'later';
    const mark = treeTagOf(pid);
    return Number.isSafeInteger(mark) ? mark : null;
  }

  /** Their numbers will be given to new processes. */
  private forgetEnded(alive: Set<string>): void {
    for (const name of this.others) if (!alive.has(name)) this.others.delete(name);
  }
}
