import {
  type GpuSample,
  type GpuStatus,
  isUnreadable,
  type ResourceReading,
  type SamplerHealth,
  withoutCurrentValues,
} from '../../protocol/gpus.js';
import type { ProcessDetail } from '../../protocol/processes.js';
import { formatDuration } from '../../util/format.js';
import { RequestChannel } from '../../util/request-channel.js';
import type { GpuInventory } from '../gpu/source.js';
import { GpuQuarantine } from './gpu-quarantine.js';
import { HostFallbackSampler } from './host-fallback.js';
import type { ChildMessage, Subsample } from './messages.js';
import { type ReadingOptions, Readings } from './readings.js';
import { type ChildOptions, type SamplerFailure, SamplerProcess } from './sampler-process.js';
import { DriverStartTimeout, TIMEOUTS } from './timeouts.js';

/** A child that has delivered this many subsamples was healthy, so its failure starts the backoff again. */
const STEADY_SUBSAMPLES = 50;

export interface SamplerOptions extends ReadingOptions {
  subsamples: number;
  subsampleIntervalMs: number;
  /** Simulated GPUs replace the machine's. Their servers publish their load in the folder. */
  simulated?: { folder: string; gpus: number };
  /** `withTrees` adds the workers' CPU and memory to readings. It defaults to true if there is a `workerOf`. */
  withTrees?: boolean;
  /** `withDetails` makes `details` describe the GPU processes, including their arguments. */
  withDetails?: boolean;
  /**
   * With `batched`, the subsamples between readings skip the process lists and arrive with their reading. That costs
   * less CPU, but processes have no peaks, and a crash of the sampler loses the peaks of the unfinished reading.
   */
  batched?: boolean;
  /** The least time between two reads of the host's CPU and memory, which cost more than a read of the GPUs. */
  hostIntervalMs?: number;
  background?: boolean;
  timeouts?: Partial<typeof TIMEOUTS>;
}

/** What a session needs of a sampler, whether that reads this machine, a node or a whole cluster. */
export type Sampler = Pick<
  ResourceSampler,
  'onOutage' | 'onPoll' | 'health' | 'gpus' | 'latest' | 'probe' | 'setIdle' | 'inventory' | 'close'
>;

/** Samples the GPUs and the host until `close`. It uses a child process, because a driver can hang or crash. */
export class ResourceSampler {
  /** This callback gets the reason when known GPUs go unread. */
  onOutage: (reason: string) => void = () => {};
  /** This callback follows each poll of the GPUs. */
  onPoll: () => void = () => {};
  private readonly timeouts: typeof TIMEOUTS;
  private readonly readings: Readings;
  private readonly quarantine: GpuQuarantine;
  private readonly driverStart: DriverStartTimeout;
  private readonly hostFallback = new HostFallbackSampler((subsample) => this.record(subsample));
  private readonly settled: Promise<void>;
  private readonly timers: NodeJS.Timeout[] = [];
  private readonly probes = new RequestChannel<GpuSample[]>();
  private settle: () => void = () => {};
  private state: SamplerHealth = { state: 'loading' };
  private listing: GpuInventory | null = null;
  private child: SamplerProcess;
  private driverStarted = false;
  private idle = false;
  private failures = 0;
  private childSubsamples = 0;
  private closing: Promise<void> | null = null;

  constructor(private readonly options: SamplerOptions) {
    this.timeouts = { ...TIMEOUTS, ...options.timeouts };
    this.readings = new Readings(options);
    this.quarantine = new GpuQuarantine(this.timeouts);
    this.driverStart = new DriverStartTimeout(this.timeouts);
    this.settled = new Promise((resolve) => {
      this.settle = resolve;
    });
    const { inventoryMs, listingMs } = this.timeouts;
    const stopWaiting = (afterMs: number): void => {
      if (this.state.state === 'loading') {
        this.fail(`the GPU driver did not answer within ${formatDuration(afterMs)}`);
        this.hostFallback.start(this.childOptions());
      }
      this.settle();
    };
    this.timers.push(
      setTimeout(() => this.driverStarted || stopWaiting(inventoryMs), inventoryMs).unref(),
      setTimeout(stopWaiting, listingMs, listingMs).unref(),
    );
    // The child processes do not keep the program alive, so a timer does.
    if (!options.background) this.timers.push(setInterval(() => {}, 2 ** 30));
    this.child = this.start();
  }

  /** Health covers only the GPUs. Host readings can continue in any state. */
  health(): SamplerHealth {
    const unreadable = this.readings.statuses.filter(isUnreadable).map(({ gpu_id }) => gpu_id);
    return this.state.state === 'ok' && unreadable.length > 0 ? { state: 'ok', unreadable } : this.state;
  }

  /** Returns the latest values, with peaks since the sampler opened. */
  gpus(): GpuStatus[] {
    const { statuses } = this.readings;
    return this.state.state === 'ok' ? statuses : statuses.map(withoutCurrentValues);
  }

  latest(): ResourceReading | null {
    return this.readings.fresh;
  }

  /** Returns the GPUs as the latest poll found them, unless the readings are stale. */
  latestDevices(): Readings['latestDevices'] {
    return this.state.state === 'ok' ? this.readings.latestDevices : null;
  }

  /** Describes the GPU processes that can be identified from here, as of the latest reading or probe. */
  details(): ProcessDetail[] {
    return this.readings.details;
  }

  /** Reads the GPUs now. Resolves with `null` if there are none, or if the driver is slow. */
  probe(): Promise<GpuSample[] | null> {
    const { helper } = this.child;
    if (this.closing !== null || !helper.isConnected) return Promise.resolve(null);
    return this.probes.request((probe) => helper.send({ type: 'probe', probe }), this.timeouts.probeMs);
  }

  /** While idle, the GPUs are polled less often. */
  setIdle(idle: boolean): void {
    this.idle = idle;
    this.child.setIdle(idle);
  }

  /** Returns the last listing of the GPUs, after a limited wait for the first one. */
  async inventory(): Promise<GpuInventory> {
    await this.settled;
    const reason = 'reason' in this.state ? this.state.reason : 'the GPU sampler was closed';
    return this.listing ?? { kind: 'unavailable', reason };
  }

  close(): Promise<void> {
    for (const timer of this.timers) clearTimeout(timer);
    this.closing ??= Promise.resolve().then(async () => {
      await Promise.all([this.child.close(), this.hostFallback.stop()]);
      this.settle();
    });
    return this.closing;
  }

  private start(): SamplerProcess {
    this.childSubsamples = 0;
    return new SamplerProcess({
      ...this.childOptions(),
      onMessage: (message) => this.receive(message),
      onFailure: (failure) => this.recover(failure),
    });
  }

  private childOptions(): Pick<ChildOptions, 'settings' | 'limits'> {
    const { subsamples, subsampleIntervalMs, simulated, workerOf, withTrees = workerOf !== undefined } = this.options;
    const { withDetails = false, batched = false, hostIntervalMs = 0 } = this.options;
    const extras = { withTrees, withDetails, batched, hostIntervalMs, idle: this.idle };
    const known = { onlyNvidia: this.listing?.kind === 'nvidia', quarantined: [...this.quarantine.parts] };
    return {
      settings: { parentPid: process.pid, subsamples, subsampleIntervalMs, simulated, ...extras, ...known },
      limits: { ...this.timeouts, driverMs: () => this.driverStart.limitMs },
    };
  }

  private recover({ hung, reason, culprit }: SamplerFailure): void {
    this.readings.interrupt();
    this.probes.replyToAll(null);
    if (this.closing !== null) return;
    // A machine without GPUs keeps that as its reason.
    if (this.listing?.kind !== 'unavailable') this.fail(reason);
    // The next child may well hang too.
    if (hung && culprit !== null) this.hostFallback.start(this.childOptions());
    if (culprit === 'driver') this.driverStart.failed();
    const { firstBackoffMs, maxBackoffMs } = this.timeouts;
    if (culprit !== null) {
      this.quarantine.add(culprit, this.child.helper.gone);
      this.restartIn(firstBackoffMs);
      return;
    }
    if (this.childSubsamples >= STEADY_SUBSAMPLES) this.failures = 0;
    const delayMs = Math.min(firstBackoffMs * 2 ** this.failures++, maxBackoffMs);
    // The next child would hang in the same way, so it waits for this one to exit. Stuck processes then never pile up.
    void this.child.helper.gone.then(() => this.restartIn(delayMs));
  }

  private restartIn(delayMs: number): void {
    setTimeout(() => {
      if (this.closing === null) this.child = this.start();
    }, delayMs).unref();
  }

  private receive(message: ChildMessage): void {
    if (message.type === 'inventory') this.takeInventory(message.inventory);
    else if (message.type === 'subsample') this.takeSubsample(message);
    else if (message.part === 'driver') this.driverStart.begun();
    else {
      this.driverStarted = true;
      this.driverStart.succeeded();
    }
  }

  private takeSubsample(subsample: Subsample): void {
    const isOpen = subsample.gpus !== null;
    this.childSubsamples += 1 + (subsample.earlier?.length ?? 0);
    if (isOpen) this.state = { state: 'ok' };
    // Without the driver, this child is only waiting to try it, and may hang when it does.
    if (isOpen || this.listing?.kind === 'unavailable') void this.hostFallback.stop();
    if (!this.hostFallback.isOn || subsample.probe !== undefined) this.record(subsample);
    if (isOpen) this.settle();
    const part = this.quarantine.release(isOpen);
    if (part !== null) this.child.helper.send({ type: 'retry', part });
  }

  private record(subsample: Subsample): void {
    const { gpus, machine, probe } = subsample;
    this.readings.add(subsample);
    if (probe !== undefined) this.probes.reply(probe, gpus && this.readings.samplesOf([gpus]));
    if (machine) this.readings.flush(machine);
    this.onPoll();
  }

  private takeInventory(inventory: GpuInventory): void {
    if (inventory.kind !== 'unavailable') {
      if (this.state.state === 'unavailable') this.onOutage(this.state.reason);
      this.listing = inventory;
      this.readings.setDevices(inventory.devices, inventory.kind === 'simulated');
      return;
    }
    this.listing ??= inventory;
    // A machine that never had GPUs is not asked again; one that has lost them is.
    if (this.listing.kind !== 'unavailable') this.quarantine.add('driver');
    this.fail(inventory.reason);
    this.settle();
  }

  private fail(reason: string): void {
    this.state = { state: this.readings.statuses.length > 0 ? 'stale' : 'unavailable', reason };
    if (this.state.state === 'stale') this.onOutage(reason);
  }
}
