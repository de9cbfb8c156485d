import { closeSync } from 'node:fs';
import { monotonicMs, nowMs } from '../util/clock.js';
import { codeOf, fileCause } from '../util/errors.js';
import { wasKilledExternally, withoutCauseBefore } from './describe-exit.js';
import { openPipe } from './libc.js';
import type { Exit, GuardianEvent, SpawnSpec, TreeExit } from './messages.js';
import { Output, type StreamName } from './output.js';
import { type Identity, isAlive, type ProcessInfo, readStartTicks, signalGroup } from './proc.js';
import { freeze, terminate, thaw } from './signals.js';
import { spawnProcess } from './spawn.js';
import { withTreeTag } from './tags.js';
import { TreeMembers } from './tree-members.js';

/** Each costs a search for the tree's processes. */
const MAX_ANNOUNCEMENTS = 32;
/** Read once, because `process.env` is slow. */
const OWN_ENV = { ...process.env };

export interface TreeHost {
  /** The wait before SIGKILL for what the first process leaves behind. */
  graceMs: number;
  notify(event: GuardianEvent): void;
  /** Whether notices are piling up unread. */
  isBackedUp(): boolean;
  /** Whether a process is the tree's, although its parent is not. */
  belongs(process: ProcessInfo, tree: Tree): boolean;
  /** Whether every process of a tree can be found by going down from this one. */
  canWalkChildren: boolean;
  /** If not, a tree whose first process is reaped has nothing left. */
  mayHaveOrphans(): boolean;
}

/** A process and all that descends from it, inside the guardian. When the first process ends, so does the rest. */
export class Tree {
  readonly ended: Promise<TreeExit>;
  /** The first process, which leads a session of its own. */
  root: Identity | null = null;
  /** To be called when the first process has been reaped. */
  reaped: (exit: Exit) => void = () => undefined;
  private exited = false;
  private members: TreeMembers | null = null;
  private readonly output: Output;
  private signalled = false;
  private announcements = 0;
  private killAtMs = Number.POSITIVE_INFINITY;
  private terminating: Promise<number[]> | null = null;
  private lastTask: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly id: number,
    readonly treeTag: number,
    spec: SpawnSpec,
    private readonly host: TreeHost,
  ) {
    this.output = new Output(spec, {
      ready: () => host.notify({ event: 'ready-line', tree: id }),
      pid: (pid) => void this.announce(pid),
      metrics: (batch) => host.notify({ event: 'metrics', tree: id, batch }),
      isBackedUp: () => host.isBackedUp(),
    });
    this.ended = this.run(spec);
  }

  get isEnding(): boolean {
    return this.terminating !== null;
  }

  /** Returns the PIDs that could not be stopped. */
  pause(): Promise<number[]> {
    return this.enqueue(async () => {
      if (this.members === null || this.isEnding) return [];
      // Most of the tree stops at once, however long it takes to find the rest.
      if (this.root !== null && isAlive(this.root)) signalGroup(this.root.pid, 'SIGSTOP');
      return freeze(this.members);
    });
  }

  resume(): Promise<void> {
    return this.enqueue(async () => (this.members ? thaw(this.members) : undefined));
  }

  /** Resolves once every process is gone or beyond reach. */
  async kill(graceMs: number): Promise<void> {
    if (this.root !== null && isAlive(this.root)) this.signalled = true;
    await this.terminate(graceMs);
  }

  private async run(spec: SpawnSpec): Promise<TreeExit> {
    const fromMs = monotonicMs();
    const exit = await this.spawn(spec).catch(
      (error: unknown): Exit => ({ kind: 'unstarted', cause: fileCause(error), code: codeOf(error) }),
    );
    const toMs = monotonicMs();
    const span = exit.kind === 'unstarted' ? null : { fromMs, toMs };
    this.exited = true;
    this.host.notify({ event: 'exited', tree: this.id });
    // A tree that was asked to end keeps the grace it was given.
    const survivors = await (this.terminating ?? this.terminate(this.host.graceMs));
    const ending = { exit, signalled: this.signalled, span, survivors, ...(await this.output.finish(toMs)) };
    return wasKilledExternally(ending) ? withoutCauseBefore(ending, Number.POSITIVE_INFINITY) : ending;
  }

  private async spawn({ argv, cwd, env, extendEnv = true }: SpawnSpec): Promise<Exit> {
    const writeFds: number[] = [];
    const pipe = (name: StreamName): number => {
      const { readFd, writeFd } = openPipe();
      writeFds.push(writeFd);
      this.output.read(name, readFd);
      return writeFd;
    };
    try {
      const launch = { argv, cwd, stdoutFd: pipe('stdout'), stderrFd: pipe('stderr') };
      const inherited = extendEnv ? OWN_ENV : {};
      this.adopt(
        withTreeTag(this.treeTag, (tagEnv) => spawnProcess({ ...launch, env: { ...inherited, ...env, ...tagEnv } })),
      );
    } finally {
      for (const fd of writeFds) closeSync(fd);
    }
    return new Promise((resolve) => {
      this.reaped = resolve;
    });
  }

  private adopt(pid: number): void {
    const startTicks = readStartTicks(pid) ?? 0;
    this.root = { pid, startTicks };
    this.members = new TreeMembers({
      sinceTicks: startTicks,
      includes: (each) => this.host.belongs(each, this),
      withGroups: true,
      ownChildrenOnly: this.host.canWalkChildren,
    });
    this.host.notify({ event: 'pid', tree: this.id, pid, treeTag: this.treeTag });
  }

  /** A line of output proves nothing, so the PID is believed only if it is one of the tree's. */
  private async announce(pid: number): Promise<void> {
    if (this.members === null || this.announcements++ >= MAX_ANNOUNCEMENTS) return;
    const { alive } = await this.members.scan();
    if (alive.some((member) => member.pid === pid))
      this.host.notify({ event: 'pid', tree: this.id, pid, treeTag: this.treeTag });
  }

  private terminate(graceMs: number): Promise<number[]> {
    this.killAtMs = Math.min(this.killAtMs, nowMs() + graceMs);
    this.terminating ??= this.enqueue(async () => {
      if (this.members === null || (this.exited && !this.host.mayHaveOrphans())) return [];
      return terminate(this.members, () => this.killAtMs, this.root);
    });
    return this.terminating;
  }

  /** Signals are sent one order at a time, so that a resume cannot overtake the pause before it. */
  private enqueue<T>(action: () => Promise<T>): Promise<T> {
    const result = this.lastTask.then(action);
    this.lastTask = result.catch(() => undefined);
    return result;
  }
}
