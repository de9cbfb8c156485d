import { closeSync } from 'node:fs';
import { monotonicMs, nowMs } from '../util/clock.js';
import { codeOf, fileCause } from '../util/errors.js';
import { wasKilledExternally, withoutCauseBefore } from './describe-exit.js';
import { signalJobTree } from './job-signal.js';
import { openPipe } from './libc.js';
import { LogRelay } from './log-relay.js';
import type { Exit, GuardianEvent, SpawnSpec, TreeExit } from './messages.js';
import { Output, type OutputEvents, type StreamName } from './output.js';
import { type Identity, isAlive, type ProcessInfo, readStartTicks, signalGroup } from './proc.js';
import { freeze, terminate, thaw } from './signals.js';
import { spawnProcess } from './spawn.js';
import { withTreeTag } from './tags.js';
import { TreeMembers } from './tree-members.js';

/** Each `[PID]` line costs a scan of the tree. */
const MAX_ANNOUNCEMENTS = 32;
/** `process.env` is slow to read, so it is copied once. */
const OWN_ENV = { ...process.env };

export interface TreeHost {
  graceMs: number;
  notify(event: GuardianEvent): void;
  isBackedUp(): boolean;
  belongs(process: ProcessInfo, tree: Tree): boolean;
  canWalkChildren: boolean;
  /** Without orphans, a tree is empty once its first process is reaped. */
  mayHaveOrphans(): boolean;
}

/** Supervises a process and its descendants inside the guardian. When the first process ends, so do the rest. */
export class Tree {
  readonly ended: Promise<TreeExit>;
  readonly relay: LogRelay | null;
  root: Identity | null = null;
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
    this.relay = spec.relaysLog ? new LogRelay((pieces) => host.notify({ event: 'output', tree: id, pieces })) : null;
    const events: OutputEvents = {
      ready: () => host.notify({ event: 'ready-line', tree: id }),
      pid: (pid) => void this.announce(pid),
      metrics: (batch) => host.notify({ event: 'metrics', tree: id, batch }),
      activity: (percent) => host.notify({ event: 'activity', tree: id, percent }),
      slowPattern: (name) => host.notify({ event: 'slow-pattern', tree: id, name }),
      isBackedUp: () => host.isBackedUp(),
    };
    this.output = new Output(spec, events, this.relay);
    this.ended = this.run(spec);
  }

  get isEnding(): boolean {
    return this.terminating !== null;
  }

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

  async signal(name: NodeJS.Signals): Promise<number[]> {
    const { members, root } = this;
    return members === null || root === null ? [] : signalJobTree(root, (await members.scan()).alive, name);
  }

  async kill(graceMs: number): Promise<void> {
    if (this.root !== null && isAlive(this.root)) this.signalled = true;
    this.relay?.hurry();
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
    const treeExit = { exit, signalled: this.signalled, span, survivors, ...(await this.output.finish(toMs)) };
    return wasKilledExternally(treeExit) ? withoutCauseBefore(treeExit, Number.POSITIVE_INFINITY) : treeExit;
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

  /** Output can claim any PID, so only a member of the tree is accepted. */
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

  /** Requests run one at a time, so that a resume cannot overtake the pause before it. */
  private enqueue<T>(action: () => Promise<T>): Promise<T> {
    const result = this.lastTask.then(action);
    this.lastTask = result.catch(() => undefined);
    return result;
  }
}
