import { listProcesses, type ProcessInfo, readProcFile } from '../processes/proc.js';
import { treeTagOf } from '../processes/tags.js';
import type { TreeProcess } from '../protocol/inspect.js';
import { oneLine } from '../util/text.js';

const MAX_LISTED = 500;

export async function listTree(pid: number): Promise<TreeProcess[]> {
  const treeTag = treeTagOf(pid);
  const living = (await listProcesses()).filter(({ state }) => state !== 'Z');
  const own = living.filter((each) => each.pid === pid || (treeTag !== null && treeTagOf(each.pid) === treeTag));
  const listed = new Map<number, TreeProcess>();
  const visit = ({ pid, state }: ProcessInfo, depth: number): void => {
    if (listed.has(pid) || listed.size >= MAX_LISTED) return;
    const status = readProcFile(pid, 'status') ?? '';
    const residentKb = /^VmRSS:\s*(\d+)/m.exec(status)?.[1];
    const name = oneLine(/^Name:\s*(.*)/m.exec(status)?.[1] ?? '');
    listed.set(pid, { pid, depth, name, state, memory_rss_mb: residentKb ? Number(residentKb) / 1024 : null });
    for (const child of living) if (child.parent === pid) visit(child, depth + 1);
  };
  for (const each of own) if (!own.some((other) => other.pid === each.parent)) visit(each, 0);
  return [...listed.values()];
}
