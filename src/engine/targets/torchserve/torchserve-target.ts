import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import type { TorchServePlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';
import { oneLine } from '../../util/text.js';
import type { Endpoint, Readiness } from '../../workers/endpoint.js';
import { ResidentConnection } from '../resident/connection.js';
import { ResidentTarget } from '../resident/resident-target.js';
import type { SampleAttempt, TargetHost } from '../target.js';
import { type Frame, FrameReader } from './frame-reader.js';
import { loadOutcome, partOf } from './outcomes.js';
import { encodeLoad, encodePredict } from './requests.js';

const GPU_DRIVERS = ['/dev/nvidiactl', '/dev/kfd'];
const NO_GPU_GIVEN: Warning = {
  code: 'no_gpu_given',
  message:
    "This machine has a GPU driver, but TorchServe's worker was given no GPU, so most handlers run on the CPU. Add --gpus free, or name one.",
};

/** Serves samples through TorchServe's Python worker, in the place of its Java front end. */
export class TorchServeTarget extends ResidentTarget {
  readonly capabilities = CAPABILITIES.torchserve;
  constructor(
    private readonly plan: TorchServePlan,
    private readonly pinned: boolean,
    host: TargetHost,
  ) {
    super(host);
  }

  protected connection(socket: Socket, endpoint: Endpoint): ResidentConnection {
    // GPU 0 may be someone else's, so it is not taken unasked. The warning keeps CPU results from passing for a GPU's.
    if (!this.pinned && GPU_DRIVERS.some((path) => existsSync(path))) this.host.warn(NO_GPU_GIVEN);
    // A pinned worker sees only its own GPUs, numbered from 0.
    return new FrameConnection(socket, endpoint, this.host, this.plan, this.pinned ? 0 : null);
  }
}

class FrameConnection extends ResidentConnection {
  private readonly reader = new FrameReader((frame, bytes, atMs) => this.take(frame, bytes, atMs));
  private loading: ((outcome: Frame | string) => void) | null = null;

  constructor(
    socket: Socket,
    endpoint: Endpoint,
    host: TargetHost,
    private readonly plan: TorchServePlan,
    private readonly gpu: number | null,
  ) {
    super(socket, endpoint, host);
  }

  prepare(signal: AbortSignal): Promise<Readiness> {
    return new Promise((resolve) => {
      signal.addEventListener('abort', () => resolve({ state: 'waiting', detail: 'it has not loaded the model' }));
      this.loading = (outcome) => {
        const readiness = loadOutcome(outcome, this.plan, this.endpoint.worker);
        if (readiness.state === 'ready') this.loading = null;
        resolve(readiness);
      };
      this.socket.write(encodeLoad(this.plan, this.gpu));
    });
  }

  protected encode({ sample, row }: SampleAttempt): Buffer {
    return encodePredict(String(sample), row.input);
  }

  protected decode(bytes: Buffer, atMs: number): void {
    this.reader.push(bytes, atMs);
  }

  /** A handler that cannot be imported closes the connection with no reply, and would do so at every restart. */
  protected override reportLost(reason: string): void {
    if (this.loading === null) super.reportLost(reason);
    else this.loading(reason);
  }

  private take(frame: Frame, bytes: number, atMs: number): void {
    if (this.loading !== null) {
      this.loading(frame);
      return;
    }
    if (frame.predictions.length === 0)
      throw new Error(`it answered ${frame.code}, "${oneLine(frame.message)}", for no sample`);
    for (const prediction of frame.predictions)
      this.deliver(prediction.id, { ...partOf(frame, prediction, this.endpoint.worker), bytes }, atMs);
  }
}
