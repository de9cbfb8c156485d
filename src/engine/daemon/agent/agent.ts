import { existsSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { envWhere, GPU_VARIABLES } from '../../hosts/node-env.js';
import { agentVersion } from '../../hosts/remote/agent-command.js';
import { Channel } from '../../hosts/remote/channel.js';
import {
  AGENT_SILENCE_MS,
  type AgentApi,
  type AgentSettings,
  type FromAgent,
  type NodeFacts,
  type ToAgent,
} from '../../hosts/remote/messages.js';
import { checkProgram } from '../../plan/check-command.js';
import type { ReadingOptions } from '../../telemetry/sampler/readings.js';
import { nowMs } from '../../util/clock.js';
import { codeOf, messageOf } from '../../util/errors.js';
import { parseExact } from '../../util/json-exact.js';
import { readText } from '../../util/system-files.js';
import type { ServedNode } from './open-node.js';
import { NodeGpus } from './serve-gpus.js';
import { NodeTarget } from './serve-target.js';
import { NodeTrees } from './serve-trees.js';

/** Slurm's signals to the processes of one node arrive within this time of each other. */
const EXIT_HOLD_MS = 50;
const USUAL_MTU = 1500;
const JUMBO_MTU = 9000;

/** Serves one node to an engine. It ends the node's workers when the engine closes, dies or falls silent. */
export class Agent {
  /** Resolves once the agent has ended all that it started. */
  readonly closed: Promise<void>;
  private readonly channel: Channel<ToAgent, FromAgent>;
  private readonly api: Partial<AgentApi> = {
    open: (settings) => this.open(settings),
    ping: () => this.ping(),
    close: () => void this.close(),
  };
  private readonly closers: (() => Promise<void>)[] = [];
  private lastUse = performance.eventLoopUtilization();
  private isClosing = false;
  private resolveClosed: () => void = () => undefined;

  constructor(
    input: Readable,
    output: Writable,
    private readonly openNode: (settings: AgentSettings, listeners: ReadingOptions) => ServedNode,
  ) {
    this.closed = new Promise((resolve) => {
      this.resolveClosed = resolve;
    });
    // A row may hold integers that JSON.parse would round.
    this.channel = new Channel(input, output, (message) => void this.answer(message), parseExact);
    this.channel.watch(AGENT_SILENCE_MS, () =>
      this.leave('its agent heard nothing for a while, as when the engine is frozen'),
    );
    input.on('close', () => void this.close());
    // A login script may have left a line open.
    output.write('\n');
    this.send({ event: 'hello', version: agentVersion(), hostname: hostname(), mtu: largestMtu() });
  }

  /** `cause` is a clause for the engine, which takes the node as lost. */
  leave(cause: string): void {
    this.send({ event: 'leaving', cause });
    void this.close();
  }

  /** What ends because the agent is closing is not reported, so that the engine runs it again. */
  private readonly send = (message: FromAgent): void => {
    if (!this.isClosing) this.channel.send(message);
  };

  private async answer({ id, call, argument }: ToAgent): Promise<void> {
    if (this.isClosing) return;
    try {
      const value = await (this.api[call] as (argument: unknown) => unknown)(argument);
      if (id !== undefined) this.send({ event: 'answer', id, value });
    } catch (error) {
      if (id === undefined) this.leave(`its agent could not carry out ${call}: ${messageOf(error)}`);
      else this.send({ event: 'answer', id, error: messageOf(error), code: codeOf(error) });
    }
  }

  private async open(settings: AgentSettings): Promise<NodeFacts> {
    const { send, channel } = this;
    channel.pad(settings.paddingBytes);
    const node = this.openNode(settings, {
      workerOf: (treeTag) => trees.workerOf(treeTag),
      onReading: (reading, treePeaks) => channel.isBackedUp || gpus.sendReading(reading, treePeaks),
    });
    const { host, guardian } = node;
    const awaitSlurmSignal = (): Promise<void> => (settings.holdsExits ? sleep(EXIT_HOLD_MS) : Promise.resolve());
    const trees = new NodeTrees(node, send, awaitSlurmSignal);
    const gpus = new NodeGpus(host, send);
    const target = new NodeTarget(send, awaitSlurmSignal);
    this.closers.push(node.close, () => target.close());
    void guardian.gone.then(({ cause }) => this.leave(`its guardian process ended (${cause})`));
    const own: Pick<AgentApi, 'checkProgram' | 'freePort' | 'isListening'> = {
      checkProgram: (workers) => {
        if (!existsSync(workers.cwd))
          throw new Error(
            `The working directory ${workers.cwd} does not exist.\nStart from a folder that every node has, or name one with --cwd of run or continue.`,
          );
        checkProgram(workers);
      },
      freePort: () => host.freePort(),
      isListening: (url) => host.isListening(url),
    };
    Object.assign(this.api, own, trees.api, gpus.api, target.api);
    const env = envWhere((name) => GPU_VARIABLES.includes(name));
    return { runtimeDir: host.runtimeDir, env, ...(await gpus.list()) };
  }

  private ping(): ReturnType<AgentApi['ping']> {
    const before = this.lastUse;
    this.lastUse = performance.eventLoopUtilization();
    const busyShare = performance.eventLoopUtilization(this.lastUse, before).utilization || 0;
    return { atMs: nowMs(), timeOfDayMs: Date.now(), busyShare };
  }

  private async close(): Promise<void> {
    if (this.isClosing) return;
    this.isClosing = true;
    this.channel.stopWatching();
    await Promise.allSettled(this.closers.map((close) => close()));
    this.resolveClosed();
  }
}

function largestMtu(): number {
  const names = Object.entries(networkInterfaces()).flatMap(([name, addresses]) =>
    addresses?.[0]?.internal ? [] : name,
  );
  return Math.min(
    Math.max(USUAL_MTU, ...names.map((name) => Number(readText(`/sys/class/net/${name}/mtu`)))),
    JUMBO_MTU,
  );
}
