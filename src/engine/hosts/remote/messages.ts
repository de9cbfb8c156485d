/* What an engine and the agent on a node say to each other. Every time is on the node's monotonic clock. */
import type { TreeEvent } from '../../processes/guardian.js';
import type { TreeExit } from '../../processes/messages.js';
import type { Reply } from '../../protocol/attempt.js';
import type { Row } from '../../protocol/dataset.js';
import type { Endpoint, HttpPage, Readiness } from '../../protocol/endpoint.js';
import type { GpuSample, ResourceReading, SamplerHealth } from '../../protocol/gpus.js';
import type { Plan, WorkersPlan } from '../../protocol/plan.js';
import type { ProcessAction, ProcessDetail } from '../../protocol/processes.js';
import type { Warning } from '../../protocol/report.js';
import type { GpuDevice, GpuInventory } from '../../telemetry/gpu/source.js';
import type { TreePeak } from '../../telemetry/sampler/readings.js';
import type { SamplerOptions } from '../../telemetry/sampler/sampler.js';
import type { WorkerSpec } from '../host.js';

export const HEARTBEAT_MS = 1000;
/** An agent that has heard nothing for this long ends its workers, and gives them at most the grace below. */
export const AGENT_SILENCE_MS = 15_000;
export const MAX_UNASKED_GRACE_MS = 10_000;
/** The engine waits for both of those, so that a job has ended on a lost node before it runs again on another. */
export const ENGINE_SILENCE_MS = AGENT_SILENCE_MS + MAX_UNASKED_GRACE_MS + HEARTBEAT_MS;

export interface AgentSettings {
  /** These variables replace the node's own. Slurm passes on the environment by itself, and ssh does not. */
  env: NodeJS.ProcessEnv;
  graceMs: number | null;
  sampler: Omit<SamplerOptions, 'workerOf' | 'onReading'>;
  /** Slurm signals all of a job's processes at once, so an exit is reported only once the agent has outlived it. */
  holdsExits: boolean;
  paddingBytes: number;
}

export interface NodeFacts {
  runtimeDir: string;
  /** The variables that say which GPUs may be used there. */
  env: NodeJS.ProcessEnv;
  inventory: GpuInventory;
  reservedByOthers: number[];
}

/** An endpoint, with a number that tells it from those of the worker's other starts. */
export interface NumberedEndpoint extends Endpoint {
  start: number;
}

/** The calls that an agent answers. */
export interface AgentApi {
  open(settings: AgentSettings): Promise<NodeFacts>;
  /** `busyShare` is the share of the time since the last ping in which the agent was at work. */
  ping(nothing: null): { atMs: number; timeOfDayMs: number; busyShare: number };
  close(nothing: null): void;

  checkProgram(workers: Pick<WorkersPlan, 'command' | 'cwd' | 'env'>): void;
  freePort(nothing: null): Promise<number>;
  isListening(url: string): Promise<boolean>;

  spawn(request: { tree: number; spec: WorkerSpec }): void;
  pause(tree: number): Promise<number[]>;
  resume(tree: number): Promise<unknown>;
  signal(request: { tree: number; name: NodeJS.Signals }): Promise<number[]>;
  kill(request: { tree: number; graceMs?: number }): void;
  /** It takes the `tree` of an `output` event. */
  outputTaken(tree: number): void;

  probeGpus(nothing: null): Promise<{ gpus: GpuSample[]; devices: NodeDevices } | null>;
  setIdle(idle: boolean): void;
  reserve(gpu: Pick<GpuDevice, 'id' | 'uuid'>): boolean;
  release(gpu: number): void;
  /** `top` uses these two for the GPU processes, which need not be the agent's own. */
  signalProcess(request: {
    target: Pick<ProcessDetail, 'pid' | 'start_ticks'>;
    action: ProcessAction;
  }): Promise<string>;
  isAlive(target: Pick<ProcessDetail, 'pid' | 'start_ticks'>): boolean;

  openTarget(plan: Pick<Plan, 'target' | 'row_models' | 'workers'>): void;
  probe(request: { endpoint: NumberedEndpoint; model: string | null }): Promise<Readiness>;
  abandon(endpoint: NumberedEndpoint): void;
  /** `advice` is the target's diagnosis of the reply's error. */
  issue(job: { sample: number; attempt: number; row: Row; endpoint: NumberedEndpoint }): Promise<{
    reply: Reply;
    advice: string | null;
  }>;
  abort(sample: number): void;
  get(request: { endpoint: NumberedEndpoint; path: string }): Promise<HttpPage>;
  tokenize(request: { endpoint: NumberedEndpoint; fields: object }): Promise<HttpPage>;
}

export type AgentCall = keyof AgentApi;
export type ArgumentOf<Call extends AgentCall> = Parameters<AgentApi[Call]>[0];
export type ResultOf<Call extends AgentCall> = Awaited<ReturnType<AgentApi[Call]>>;

/** A call without an id gets no answer. */
export interface ToAgent {
  id?: number;
  call: AgentCall;
  argument: unknown;
}

export type NodeDevices = { devices: GpuDevice[]; atMs: number } | null;

export interface NodeReading {
  event: 'reading';
  reading: ResourceReading;
  treePeaks: TreePeak[];
  health: SamplerHealth;
  devices: NodeDevices;
  reservedByOthers: number[];
  /** The list is empty unless the sampler was opened `withDetails`. */
  details?: ProcessDetail[];
}

/** This is the agent's first message, and the only one whose form every version must keep. */
export interface Hello {
  event: 'hello';
  version: string;
  hostname: string;
  /** The largest packet of its network. */
  mtu: number;
}

export type TargetEvent =
  | { event: 'discovered'; model: string }
  | { event: 'warning'; warning: Warning }
  | { event: 'connection-lost'; endpoint: NumberedEndpoint; reason: string }
  /** The chunks so far of each request in flight. */
  | { event: 'progress'; chunks: [sample: number, count: number | null][] };

export type CallResult = { event: 'answer'; id: number } & ({ value: unknown } | { error: string; code?: string });

export type FromAgent =
  | Hello
  | CallResult
  | NodeReading
  | TargetEvent
  | { event: 'tree'; tree: number; happened: TreeEvent }
  | { event: 'ended'; tree: number; ending: TreeExit }
  | { event: 'outage'; reason: string; health: SamplerHealth }
  | { event: 'stalled'; durationMs: number }
  /** The agent is ending its workers, although the engine has not asked for that. `cause` is a clause. */
  | { event: 'leaving'; cause: string };
