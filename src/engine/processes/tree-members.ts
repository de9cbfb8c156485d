import { setImmediate as nextTurn } from 'node:timers/promises';
import { childrenOf, listProcesses, ownChildren, type ProcessInfo, readEntry, readStartTicks } from './proc.js';

/** What makes a process one of a set. The descendants of a member are members too. */
export interface Membership {
  /** No member started before this. */
  sinceTicks: number;
  includes(process: ProcessInfo): boolean;
  /** For the guardian, whose children are all in sessions that hold nothing but its descendants. */
  withGroups?: boolean;
  /** Every member is or descends from a member that is our child, so the rest of /proc need not be read. */
  ownChildrenOnly?: boolean;
}

export interface Scan {
  /** Oldest first. */
  alive: ProcessInfo[];
  /** The process groups of the members that are our children. Until those are reaped, no number can be reused. */
  groups: Set<number>;
  /** A member has died since the scan before. It may have forked first, too late for the child to be listed. */
  hasNewDeaths: boolean;
}

/** Finds a set of processes, again and again. One found before stays a member whatever it does next. */
export class TreeMembers {
  private known = new Map<number, ProcessInfo>();

  constructor(private readonly membership: Membership) {}

  /** `meet` is told of each member as soon as it is found. */
  async scan(onMember: (member: ProcessInfo) => void = () => undefined): Promise<Scan> {
    const { withGroups, ownChildrenOnly } = this.membership;
    const { candidates, below } = await (ownChildrenOnly
      ? viewOfOwnChildren()
      : viewOfAllProcesses(this.membership.sinceTicks));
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

interface View {
  candidates(): ProcessInfo[];
  below(parent: ProcessInfo): ProcessInfo[];
}

async function viewOfOwnChildren(): Promise<View> {
  // Orders that came together send their first signals before any of them searches.
  await nextTurn();
  return {
    candidates: () => ownChildren().flatMap((pid) => readEntry(pid) ?? []),
    below: (parent) => {
      const children = childrenOf(parent.pid).flatMap((pid) => readEntry(pid) ?? []);
      // Either number may have passed to a stranger meanwhile. A child that has moved is found by the next scan.
      if (children.length === 0 || readStartTicks(parent.pid) !== parent.startTicks) return [];
      return children.filter((child) => child.parent === parent.pid);
    },
  };
}

async function viewOfAllProcesses(sinceTicks: number): Promise<View> {
  const all = (await listProcesses()).filter(({ pid, startTicks }) => startTicks >= sinceTicks && pid !== process.pid);
  const children = new Map<number, ProcessInfo[]>();
  for (const each of all) {
    const siblings = children.get(each.parent);
    if (siblings) siblings.push(each);
    else children.set(each.parent, [each]);
  }
  return { candidates: () => all, below: ({ pid }) => children.get(pid) ?? [] };
}
