import { resolve as absolute } from 'node:path';
import { formatDuration } from '../util/format.js';
import { RequestChannel } from '../util/request-channel.js';
import { type HelperExit, HelperProcess } from './helper-process.js';
import { killOrphans } from './kill-orphans.js';
import { blankExit, type GuardianEvent, type GuardianRequest, type SpawnSpec, type TreeExit } from './messages.js';
import { type Identity, ownIdentity, readStartTicks } from './proc.js';
import { KILL_GRACE_MS } from './signals.js';
import { newSessionTag } from './tags.js';

/** Killing the guardian ends every worker, so the limit allows for a slow network file system. */
const SILENCE_LIMIT_MS = 60_000;
const HURRIED_SILENCE_LIMIT_MS = 5000;
const DEATH_WAIT_MS = 2000;

export type TreeEvent = Exclude<GuardianEvent, { event: 'done' | 'ended' | 'pong' }>;

export interface TreeHandle {
  readonly ended: Promise<TreeExit>;
  /** Resolves once every process is stopped, with the PIDs of those that refused. */
  pause(): Promise<number[]>;
  resume(): Promise<unknown>;
  /** Resolves with the PIDs that got the signal. */
  signal(name: NodeJS.Signals): Promise<number[]>;
  /** The guardian's own grace, if it was given one, replaces `graceMs`. */
  kill(graceMs?: number): void;
}

/** Starts and controls the guardian process. If the guardian dies, this class ends its trees. */
export class Guardian {
  /** Every tree's tag contains this number, which finds the trees after a crash. */
  readonly sessionTag = newSessionTag();
  /** Resolves once the guardian and all its trees are gone, whether by `close` or not. */
  readonly gone: Promise<GuardianExit>;
  readonly identity: Identity | null;
  private readonly child: HelperProcess<GuardianRequest, GuardianEvent>;
  private readonly trees = new Map<number, { event(event: TreeEvent): void; end(exit: TreeExit): void }>();
  private readonly requests = new RequestChannel<number[]>();
  private readonly beingKilled = new Set<number>();
  private nextId = 0;
  private orphansKilled = false;
  private hurried = false;

  /**
   * `graceMs` is the wait between SIGTERM and SIGKILL. With `null`, each `kill` sets its own. `unaskedGraceMs` is the
   * wait for processes that are ended without a `kill`, as when the owner has died.
   */
  constructor(
    private readonly graceMs: number | null = null,
    private readonly unaskedGraceMs = graceMs ?? KILL_GRACE_MS,
  ) {
    this.child = new HelperProcess('guardian', {
      // With these flags, a flood of output costs the guardian half as much memory.
      nodeFlags: ['--max-semi-space-size=4', '--expose-gc'],
      args: [String(this.sessionTag), String(unaskedGraceMs)],
      detached: true,
      ping: { op: 'ping' },
      silenceLimitMs: () => this.silenceLimitMs(),
      onEvent: (event) => this.receive(event),
    });
    const { pid } = this.child;
    this.identity = pid === undefined ? null : { pid, startTicks: readStartTicks(pid) ?? 0 };
    this.gone = this.child.ended.then((exit) => this.cleanUpAfter(exit));
  }

  spawn(spec: SpawnSpec, event: (event: TreeEvent) => void = () => undefined): TreeHandle {
    const tree = this.nextId++;
    const ended = new Promise<TreeExit>((end) => this.trees.set(tree, { event, end }));
    // Paths must be absolute, because the guardian changes its working directory.
    this.child.send({
      op: 'spawn',
      tree,
      spec: { ...spec, cwd: absolute(spec.cwd), log: spec.log && absolute(spec.log) },
    });
    if (this.orphansKilled) this.reportTreesLost([]);
    return {
      ended,
      pause: () => this.ask(tree, (id) => ({ op: 'pause', tree, id })),
      resume: () => this.ask(tree, (id) => ({ op: 'resume', tree, id })),
      signal: (signal) => this.ask(tree, (id) => ({ op: 'signal', tree, id, signal })),
      kill: (graceMs = KILL_GRACE_MS) => {
        if (this.trees.has(tree)) this.beingKilled.add(tree);
        this.child.send({ op: 'kill', tree, graceMs: this.graceMs ?? graceMs });
      },
    };
  }

  /** Asks for the next `output` event of the tree that the last one named. */
  outputTaken(tree: number): void {
    this.child.send({ op: 'output-taken', tree });
  }

  /** Sets whether the guardian keeps this process running, as it does at first. */
  keepAlive(wanted: boolean): void {
    this.child.keepAlive(wanted);
  }

  /** Shortens the wait for a stuck guardian. Call this once every tree is being ended anyway. */
  hurry(): void {
    this.hurried = true;
  }

  async close(): Promise<void> {
    this.hurry();
    this.keepAlive(true);
    this.child.send({ op: 'close' });
    await this.gone;
  }

  /** A guardian that replies to pings is never stuck, however long its grace period is. */
  private silenceLimitMs(): number {
    if (this.hurried) return HURRIED_SILENCE_LIMIT_MS;
    return this.beingKilled.size + this.requests.pendingCount > 0 ? SILENCE_LIMIT_MS : Number.POSITIVE_INFINITY;
  }

  private async ask(tree: number, requestOf: (id: number) => GuardianRequest): Promise<number[]> {
    if (!this.trees.has(tree)) return [];
    return (await this.requests.request((id) => this.child.send(requestOf(id)))) ?? [];
  }

  private receive(event: GuardianEvent): void {
    if (event.event === 'done') this.requests.reply(event.id, event.pids);
    else if (event.event === 'ended') {
      this.trees.get(event.tree)?.end(event.ending);
      this.trees.delete(event.tree);
      this.beingKilled.delete(event.tree);
    } else if (event.event !== 'pong') this.trees.get(event.tree)?.event(event);
  }

  private async cleanUpAfter({ kind, cause, stderr, silenceMs }: HelperExit): Promise<GuardianExit> {
    await this.child.kill(DEATH_WAIT_MS);
    const survivors = await killOrphans(this.sessionTag, ownIdentity().startTicks, this.unaskedGraceMs);
    // `gone` resolves first, so that the owner does not take these exits for a normal end.
    setImmediate(() => {
      this.orphansKilled = true;
      this.reportTreesLost(survivors);
    });
    return {
      cause: kind === 'killed' ? `killed after no answer for ${formatDuration(silenceMs)}` : cause,
      trace: stderr,
    };
  }

  private reportTreesLost(survivors: number[]): void {
    for (const { end } of this.trees.values()) end(blankExit({ kind: 'lost' }, survivors));
    this.trees.clear();
    this.requests.replyToAll(null);
  }
}

export interface GuardianExit {
  cause: string;
  trace: string;
}
