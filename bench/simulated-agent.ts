import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentVersion } from '../src/engine/hosts/remote/agent-command.js';
import { Channel } from '../src/engine/hosts/remote/channel.js';
import type { AgentApi, ArgumentOf, FromAgent, ResultOf, ToAgent } from '../src/engine/hosts/remote/messages.js';
import { blankExit } from '../src/engine/processes/messages.js';
import { emptyReply } from '../src/engine/protocol/attempt.js';
import type { GpuSample } from '../src/engine/protocol/gpus.js';
import { mergeSubsamples } from '../src/engine/telemetry/gpu/merge.js';
import { type GpuDevice, unknownDevice } from '../src/engine/telemetry/gpu/source.js';
import { nowMs } from './clock.js';
import type { Rig } from './rig.js';

export const GPUS_PER_NODE = 8;
/** Each job and each reply lasts for 10 s on average. Each process logs a line a second. */
const MEAN_MS = 10_000;
const CHUNKS = 256;
const LOG_LINE = Buffer.from(`${'step 1234, loss 0.5678, '.repeat(4)}\n`).toString('base64');

/** Puts an `ssh` on the rig's PATH that leads to simulated agents in this process, and returns their names. */
export function simulateNodes(rig: Rig, count: number): string[] {
  const dir = rig.newPath('nodes');
  mkdirSync(dir);
  // The host is the last argument but one.
  writeFileSync(
    join(dir, 'ssh'),
    `#!/bin/sh\nshift $(($# - 2))\ncat <"${dir}/$1.out" &\nsed -u '/"call":"close"/q' >"${dir}/$1.in"\nkill $!\n`,
  );
  chmodSync(join(dir, 'ssh'), 0o755);
  rig.env.PATH = `${dir}${delimiter}${process.env.PATH}`;
  return Array.from({ length: count }, (_, index) => {
    const name = `sim${index}`;
    const paths = ['in', 'out'].map((end) => join(dir, `${name}.${end}`));
    execFileSync('mkfifo', paths);
    const [input, output] = paths.map(
      (path, end) => new Socket({ fd: openSync(path, 'r+'), readable: end === 0, writable: end === 1 }),
    ) as [Socket, Socket];
    const agent = new SimulatedAgent(name, input, output);
    rig.onClose(() => {
      agent.close();
      for (const end of [input, output]) end.destroy();
    });
    return name;
  });
}

/** Speaks the agent's protocol for a node of busy GPUs, and runs nothing. */
class SimulatedAgent {
  private readonly channel: Channel<ToAgent, FromAgent>;
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly trees = new Map<number, { worker: string; gpu: number; fromMs: number }>();
  private readonly requests = new Map<number, { sentMs: number; over: AbortController }>();
  private runsJobs = true;
  private readonly api: Partial<AgentApi> = {
    open: async () => {
      this.timers.push(
        setInterval(() => this.everySecond(), 1000),
        setInterval(() => this.sendProgress(), 250),
      );
      return {
        runtimeDir: '/',
        env: {},
        inventory: { kind: 'simulated', folder: '/', devices: this.devices() },
        reservedByOthers: [],
      };
    },
    ping: () => ({ atMs: nowMs(), timeOfDayMs: Date.now(), busyShare: 0 }),
    close: () => this.close(),
    freePort: async () => 20_000,
    reserve: () => true,
    probeGpus: async () => ({ gpus: this.samples(), devices: { devices: this.devices(), atMs: nowMs() } }),
    spawn: ({ tree, spec }) => {
      this.trees.set(tree, { worker: spec.worker, gpu: Number(spec.env.CUDA_VISIBLE_DEVICES), fromMs: nowMs() });
      if (this.runsJobs) this.timers.push(setTimeout(() => this.end(tree, false), durationMs()));
    },
    kill: ({ tree }) => this.end(tree, true),
    openTarget: () => {
      this.runsJobs = false;
    },
    probe: async () => ({ state: 'ready' }),
    get: async () => ({ status: 200, body: 'vllm:num_requests_running 8\nvllm:num_requests_waiting 0\n' }),
    tokenize: async () => ({ status: 404, body: '' }),
    issue: (job) => this.issue(job),
    abort: (sample) => this.requests.get(sample)?.over.abort(),
  };

  constructor(hostname: string, input: Socket, output: Socket) {
    this.channel = new Channel(input, output, async ({ id, call, argument }) => {
      const value = await (this.api[call] as ((argument: unknown) => unknown) | undefined)?.(argument);
      if (id !== undefined) this.channel.send({ event: 'answer', id, value });
    });
    this.channel.send({ event: 'hello', version: agentVersion(), hostname, mtu: 1500 });
  }

  close(): void {
    for (const timer of this.timers) clearTimeout(timer);
    for (const { over } of this.requests.values()) over.abort();
  }

  private async issue({ sample }: ArgumentOf<'issue'>): Promise<ResultOf<'issue'>> {
    const [sentMs, over] = [nowMs(), new AbortController()];
    this.requests.set(sample, { sentMs, over });
    await sleep(durationMs(), null, { signal: over.signal }).catch(() => undefined);
    this.requests.delete(sample);
    const endedMs = nowMs();
    const chunkMs = Array.from({ length: CHUNKS }, (_, index) => sentMs + ((endedMs - sentMs) * (index + 1)) / CHUNKS);
    const counted = {
      inputTokens: 128,
      outputTokens: CHUNKS,
      tokenSource: 'usage',
      output: 'word '.repeat(CHUNKS),
    } as const;
    const error = over.signal.aborted ? { kind: 'aborted', message: 'aborted' } : null;
    return { reply: { ...emptyReply(endedMs, error), sentMs, chunkMs, ...counted }, advice: null };
  }

  private end(tree: number, signalled: boolean): void {
    const fromMs = this.trees.get(tree)?.fromMs;
    if (fromMs === undefined) return;
    this.trees.delete(tree);
    const ending = { ...blankExit({ kind: 'code', code: 0 }), signalled, span: { fromMs, toMs: nowMs() } };
    this.channel.send({ event: 'ended', tree, ending });
  }

  private everySecond(): void {
    const use = { cpu_percent: 50, memory_rss_mb: 4000 };
    const workers = Array.from(this.trees.values(), ({ worker }) => ({ id: worker, ...use, gpu_memory_mb: 60_000 }));
    const host = { ...use, memory_percent: 10, memory_total_mb: 40_000 };
    const reading = { timestamp: nowMs() / 1000, ...host, gpus: this.samples(), workers, engine: use };
    const devices = { devices: this.devices(), atMs: nowMs() };
    this.channel.send({
      event: 'reading',
      reading,
      treePeaks: [],
      health: { state: 'ok' },
      devices,
      reservedByOthers: [],
    });
    for (const tree of this.trees.keys())
      this.channel.send({
        event: 'tree',
        tree,
        happened: { event: 'output', tree, pieces: [{ stream: 'stdout', base64: LOG_LINE }] },
      });
  }

  private sendProgress(): void {
    if (this.requests.size === 0) return;
    const chunksOf = (sentMs: number): number => Math.floor((CHUNKS * (nowMs() - sentMs)) / MEAN_MS / 1.5);
    this.channel.send({
      event: 'progress',
      chunks: Array.from(this.requests, ([sample, { sentMs }]) => [sample, chunksOf(sentMs)]),
    });
  }

  private samples(): GpuSample[] {
    return this.devices().map((device) =>
      mergeSubsamples({ gpu_id: device.id, name: device.name, simulated: true }, [device]),
    );
  }

  private devices(): GpuDevice[] {
    return Array.from({ length: GPUS_PER_NODE }, (_, id) => {
      const processes = [...this.trees].flatMap(([pid, { worker, gpu }]) =>
        gpu === id ? { pid, memoryMb: 60_000, owner: { user: 'user', command: 'python', treeTag: pid, worker } } : [],
      );
      const load = {
        utilPercent: 90 * processes.length,
        memoryUsedMb: 60_000 * processes.length,
        powerW: 400,
        temperatureC: 60,
      };
      return { ...unknownDevice(id), name: 'Simulated GPU', memoryTotalMb: 80_000, processes, ...load };
    });
  }
}

function durationMs(): number {
  return MEAN_MS * (0.5 + Math.random());
}
