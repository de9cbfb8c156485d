import { setImmediate as nextTurn } from 'node:timers/promises';
import { childrenOf, listProcesses, ownChildren, type ProcessInfo, readEntry, readStartTicks } from './proc.js';

interface Membership {
  sinceTicks: number;
  includes(process: ProcessInfo): boolean;
  /** Only the guardian may signal groups, since its children's sessions hold nothing but its descendants. */
  withGroups?: boolean;
  /** Every member descends from this process, so the rest of /proc need not be read. */
  ownChildrenOnly?: boolean;
}

export interface Scan {
  alive: ProcessInfo[];
  /** These groups belong to our own children. Their numbers cannot be reused until those are reaped. */
  groups: Set<number>;
  /** A member that died since the last scan may have forked too late for its child to be listed. */
  hasNewDeaths: boolean;
}

/** Scans for a set of processes and their descendants. Once found, a process stays a member. */
export class TreeMembers {
  private known = new Map<number, ProcessInfo>();

  constructor(private readonly membership: Membership) {}

  async scan(onMember: (member: ProcessInfo) => void = () => undefined): Promise<Scan> {
    const { withGroups, ownChildrenOnly } = this.membership;
    const { candidates, below } = await (ownChildrenOnly
      ? tableOfOwnChildren()
      : tableOfAllProcesses(this.membership.sinceTicks));
    const found = new Map<number, ProcessInfo>();
    const add = (member: ProcessInfo): void => {
      if (found.has(member.pid)) return;
      found.set(member.pid, member);
      onMember(member);
    };
    candidates()
      .filter((each) => this.includes(each))
      .forEach(add);
    for (const member of found.values()) below(member).forEach(add);
    const members = [...found.values()].sort((a, b) => a.startTicks - b.startTicks || a.pid - b.pid);
    const hasNewDeaths = members.some(({ pid, state }) => state === 'Z' && this.known.get(pid)?.state !== 'Z');
    this.known = new Map(members.map((member) => [member.pid, member]));
    return {
      alive: members.filter(({ state }) => state !== 'Z'),
      groups: new Set(members.filter(({ parent }) => withGroups && parent === process.pid).map(({ group }) => group)),
      hasNewDeaths,
    };
  }

  private includes(each: ProcessInfo): boolean {
    const { sinceTicks, includes } = this.membership;
    return (
      each.startTicks >= sinceTicks && (this.known.get(each.pid)?.startTicks === each.startTicks || includes(each))
    );
  }
}

/** Where a scan starts, and how it goes down from there. */
interface ProcessTable {
  candidates(): ProcessInfo[];
  below(parent: ProcessInfo): ProcessInfo[];
}

async function tableOfOwnChildren(): Promise<ProcessTable> {
  // Requests that arrived together send their first signals before any of them scans.
  await nextTurn();
  return {
    candidates: () => ownChildren().flatMap((pid) => readEntry(pid) ?? []),
    below: (parent) => {
      const children = childrenOf(parent.pid).flatMap((pid) => readEntry(pid) ?? []);
      // Either PID may have been reused meanwhile. The next scan finds a child that was reparented.
      if (children.length === 0 || readStartTicks(parent.pid) !== parent.startTicks) return [];
      return children.filter((child) => child.parent === parent.pid);
    },
  };
}

async function tableOfAllProcesses(sinceTicks: number): Promise<ProcessTable> {
  const all = (await listProcesses()).filter(({ pid, startTicks }) => startTicks >= sinceTicks && pid !== process.pid);
  const children = new Map<number, ProcessInfo[]>();
  for (const each of all) {
    const siblings = children.get(each.parent);
    if (siblings) siblings.push(each);
    else children.set(each.parent, [each]);
  }
  return { candidates: () => all, below: ({ pid }) => children.get(pid) ?? [] };
}
