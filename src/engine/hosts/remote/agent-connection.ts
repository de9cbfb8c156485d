import type { Readable, Writable } from 'node:stream';
import { execa, type ResultPromise } from 'execa';
import { nowMs } from '../../util/clock.js';
import { TIMED_OUT, within } from '../../util/deadline.js';
import { BenchtopError } from '../../util/errors.js';
import { formatDuration } from '../../util/format.js';
import { RequestChannel } from '../../util/request-channel.js';
import { oneLine } from '../../util/text.js';
import { type AgentLauncher, agentVersion, COMMAND_NOT_FOUND } from './agent-command.js';
import { Channel } from './channel.js';
import {
  type AgentCall,
  type ArgumentOf,
  type CallResult,
  ENGINE_SILENCE_MS,
  type FromAgent,
  HEARTBEAT_MS,
  type Hello,
  type ResultOf,
  type ToAgent,
} from './messages.js';
import { NodeClock } from './node-clock.js';

const START_LIMIT_MS = 120_000;
const FIRST_PINGS = 20;
const MISSED_HEARTBEATS = 3;
const KEPT_STDERR_LENGTH = 2000;
/** srun cuts its streams into frames of this size, each of which must arrive whole. */
const SRUN_FRAME_BYTES = 1100;

export type AgentEvent = Exclude<FromAgent, Hello | CallResult | { event: 'leaving' }>;

/** Runs the srun or ssh that leads to one agent, and makes calls to that agent until it is closed or lost. */
export class AgentConnection {
  readonly clock = new NodeClock();
  onEvent: (event: AgentEvent) => void = () => undefined;
  /** The calls that are open fail only once this has resolved. */
  onLost: (cause: string) => Promise<void> = async () => undefined;
  /** Resolves once the agent is closed or lost, and its open calls have failed. */
  readonly ended: Promise<void>;
  /** The share of the last second in which the agent was at work. */
  busyShare = 0;
  /** It ended without having been closed. */
  wasLost = false;
  private readonly child: ResultPromise;
  private readonly channel: Channel<FromAgent, ToAgent>;
  private readonly answers = new RequestChannel<CallResult>();
  private readonly hello: Promise<Hello>;
  private phase: 'open' | 'closing' | 'lost' | 'ended' = 'open';
  private resolveHello: (hello: Hello) => void = () => undefined;
  private resolveEnded: () => void = () => undefined;
  private heartbeat: NodeJS.Timeout | undefined;
  private stderr = '';
  private cause: string | null = null;

  constructor(
    private readonly launcher: AgentLauncher,
    private readonly runsJobs = false,
  ) {
    const [program = '', ...args] = launcher.argv;
    const { env } = launcher;
    // The agent ends when its input does, so it needs neither the terminal's signals nor execa's clean-up.
    this.child = execa(program, args, {
      env,
      extendEnv: false,
      detached: true,
      cleanup: false,
      buffer: false,
      reject: false,
    });
    this.channel = new Channel(this.child.stdout as Readable, this.child.stdin as Writable, (each) =>
      this.receive(each),
    );
    this.child.stderr?.on('data', (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR_LENGTH);
    });
    this.hello = new Promise((resolve) => {
      this.resolveHello = resolve;
    });
    this.ended = new Promise((resolve) => {
      this.resolveEnded = resolve;
    });
    void this.child.then(() => this.childEnded());
  }

  get isLost(): boolean {
    return this.phase === 'lost' || this.phase === 'ended';
  }

  get isSilent(): boolean {
    return (this.phase === 'open' && this.cause !== null) || this.channel.silenceMs >= MISSED_HEARTBEATS * HEARTBEAT_MS;
  }

  /** Waits for the agent, checks its version and starts the heartbeats. Returns the node's name for itself. */
  async greet(): Promise<{ hostname: string; paddingBytes: number }> {
    const { host, delaysSmallWrites } = this.launcher;
    const hello = await within(START_LIMIT_MS, Promise.race([this.hello, this.child.then(() => null)]));
    if (hello === null || hello === TIMED_OUT) throw this.startError(hello === TIMED_OUT);
    if (hello.version !== agentVersion())
      throw new BenchtopError(
        `${host} has benchtop ${oneLine(hello.version)}, and this machine has ${agentVersion()}.\nInstall the same package on both.`,
      );
    const paddingBytes = delaysSmallWrites ? hello.mtu + SRUN_FRAME_BYTES : 0;
    this.channel.pad(paddingBytes);
    this.channel.watch(ENGINE_SILENCE_MS, () =>
      this.lose(`it did not answer for ${formatDuration(ENGINE_SILENCE_MS)}`),
    );
    this.heartbeat = setInterval(() => void this.ping().catch(() => undefined), HEARTBEAT_MS);
    return { hostname: hello.hostname, paddingBytes };
  }

  async measureClock(): Promise<void> {
    for (let count = 0; count < FIRST_PINGS; count++) await this.ping();
  }

  /** Rejects if the call throws on the node, or if the node is lost. */
  async call<Call extends AgentCall>(call: Call, argument: ArgumentOf<Call>): Promise<ResultOf<Call>> {
    const answer =
      this.phase === 'ended' ? null : await this.answers.request((id) => this.channel.send({ id, call, argument }));
    if (answer === null)
      throw new BenchtopError(`${this.launcher.host} was lost: ${this.cause}.\n${this.launcher.advice}`);
    if ('error' in answer) throw Object.assign(new Error(answer.error), { code: answer.code });
    return answer.value as ResultOf<Call>;
  }

  tell<Call extends AgentCall>(call: Call, argument: ArgumentOf<Call>): void {
    if (!this.isLost) this.channel.send({ call, argument });
  }

  /** Resolves once the agent has ended its processes, or has been silent for so long that it does that by itself. */
  close(): Promise<void> {
    // Nothing runs on a node that was never greeted. Its pipes are not waited for, since a child of ssh may hold them.
    if (this.heartbeat === undefined) this.cause ??= 'its agent did not start';
    this.tell('close', null);
    if (this.phase === 'open') this.phase = 'closing';
    if (this.cause !== null) void this.lose(this.cause);
    return this.ended;
  }

  /**
   * A job may outlive the end of ssh, and must not run on two nodes at once. Such a node therefore only falls silent, and is
   * lost once its agent has had the time to end its jobs.
   */
  private childEnded(): void {
    this.cause ??= `the connection to its agent ended (${this.stderrTail() || 'with no message'})`;
    const mayRunOn = this.runsJobs && !this.launcher.isSlurm && this.heartbeat !== undefined && this.phase === 'open';
    if (!mayRunOn) void this.lose(this.cause);
  }

  private async ping(): Promise<void> {
    const sentMs = nowMs();
    const answer = await this.call('ping', null);
    this.clock.add(sentMs, answer);
    this.busyShare = answer.busyShare;
  }

  /** Nothing is taken from a lost node, so a late result cannot be counted beside that of the retry. */
  private receive(message: FromAgent): void {
    if (this.isLost) return;
    if (message.event === 'hello') this.resolveHello(message);
    else if (message.event === 'answer') this.answers.reply(message.id, message);
    else if (message.event === 'leaving') void this.lose(message.cause, true);
    else this.onEvent(message);
  }

  private async lose(cause: string, isLeaving = false): Promise<void> {
    if (this.isLost) return;
    this.wasLost = this.phase === 'open';
    this.phase = 'lost';
    this.cause ??= cause;
    clearInterval(this.heartbeat);
    this.channel.stopWatching();
    // Slurm kills a step whose srun has died, which would cut the workers' grace short.
    if (isLeaving) await within(ENGINE_SILENCE_MS, this.child);
    this.child.kill('SIGKILL');
    if (this.wasLost) await this.onLost(this.cause);
    this.phase = 'ended';
    this.answers.replyToAll(null);
    this.resolveEnded();
  }

  private stderrTail(): string {
    return oneLine(this.stderr.trim().split('\n').slice(-3).join(' '));
  }

  private startError(timedOut: boolean): BenchtopError {
    const { host, argv, advice } = this.launcher;
    const said = this.stderrTail() && ` It said: ${this.stderrTail()}`;
    if (timedOut)
      return new BenchtopError(`${host} did not answer within ${formatDuration(START_LIMIT_MS)}.${said}\n${advice}`);
    if (this.child.pid === undefined)
      return new BenchtopError(`${host} cannot be reached, because ${argv[0]} was not found on PATH.\nInstall it.`);
    if (this.child.exitCode === COMMAND_NOT_FOUND)
      return new BenchtopError(
        `benchtop or Node.js was not found on ${host}.${said}\nInstall benchtop ${agentVersion()} there, at the same path as here or on its PATH.`,
      );
    return new BenchtopError(`benchtop could not be started on ${host}.${said}\n${advice}`);
  }
}
