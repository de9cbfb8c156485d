import type { Guardian, TreeEvent, TreeHandle } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';
import type { HostStatus } from '../protocol/hosts.js';
import type { WorkersPlan } from '../protocol/plan.js';
import type { ResourceSampler, Sampler } from '../telemetry/sampler/sampler.js';
import type { Reservations } from './gpu-reservations.js';

/** One of a worker's processes, and where it runs. */
export interface WorkerSpec extends SpawnSpec {
  worker: string;
  host?: string;
  /** If the worker spans nodes, these are its processes from rank 1 on. */
  followers?: WorkerSpec[];
}

/** A machine that runs workers: this one, a Slurm node, or one that is reached by ssh. */
export interface Host {
  /** The name by which other nodes reach it. */
  readonly address: string;
  /** Its private folder for sockets. */
  readonly runtimeDir: string;
  readonly isLost: boolean;
  /** It has missed some heartbeats, and gets no new work until it answers again. */
  readonly isSilent: boolean;
  readonly sampler: Sampler & Pick<ResourceSampler, 'latestDevices' | 'details'>;
  readonly reservations: Reservations;
  /** The times in the tree's exit are on this machine's monotonic clock. */
  spawn(spec: WorkerSpec, onEvent: (event: TreeEvent) => void): TreeHandle;
  freePort(): Promise<number>;
  isListening(url: string): Promise<boolean>;
}

/** Learns what happens to a session's nodes. */
export interface HostListener {
  /** This is called before the node's trees and requests end. `cause` is a clause. */
  lost(host: string, cause: string, othersAreLeft: boolean): void;
  /** The node's agent did not run for this long, so it timed replies late. */
  stalled(host: string, durationMs: number): void;
  /** Slurm is about to end the allocation, or with `isOver`, has ended it. `cause` is a sentence. */
  allocationEnds(cause: string, isOver: boolean): void;
}

/** All the hosts of a session: either this machine alone, or the nodes of a cluster. */
export interface Hosts {
  /** These two cover every host. */
  readonly sampler: Sampler;
  readonly reservations: Reservations;
  /** This machine has no name. */
  get(name: string | undefined): Host;
  /** Starts the guardian on this machine, if the session needs one here. */
  openGuardian(workers: WorkersPlan): Guardian | null;
  /** This returns nothing on one machine. */
  status(): HostStatus[] | undefined;
  /** Returns what a session's files say of where it ran, which is nothing on one machine. */
  describe(): { nodes: string[]; slurm_job: string | null } | undefined;
  listen(listener: HostListener): void;
  /** Inside a job, Slurm's SIGTERM arrives as a cancel. If that is its cause, this tells the listener first. */
  noticeAllocationEnd(): Promise<void>;
  /** Ends every process, and gives back the reservations and the allocation. */
  close(): Promise<void>;
}
