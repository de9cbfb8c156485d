import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import type { Endpoint, Readiness } from '../../protocol/endpoint.js';
import type { TorchServePlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';
import { oneLine } from '../../util/text.js';
import { ResidentConnection } from '../resident/connection.js';
import type { ReplyPart } from '../resident/reply.js';
import { ResidentTarget } from '../resident/resident-target.js';
import type { SampleAttempt, TargetHost } from '../target.js';
import { type Frame, FrameReader, type Prediction } from './frame-reader.js';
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
      throw new Error(`it answered ${frame.code}, "${oneLine(frame.message)}", for no request`);
    for (const prediction of frame.predictions)
      this.deliver(prediction.id, { ...partOf(frame, prediction, this.endpoint.worker), bytes }, atMs);
  }
}

const HANDLER_FAILED = 503;
/** The worker returns this code for a MemoryError, and for any exception that mentions CUDA. */
const OUT_OF_RESOURCES = 507;

export function partOf(frame: Frame, prediction: Prediction, worker: string): Omit<ReplyPart, 'bytes'> {
  const { status, reason, more, body } = prediction;
  if (frame.code >= 400) return { chunk: null, end: { error: raised(frame, worker) } };
  if (status >= 400) {
    const message = oneLine(reason) || oneLine(body.toString()) || 'the handler gave no reason';
    return { chunk: null, end: { error: { kind: `status_${status}`, message } } };
  }
  return more === null ? { chunk: null, end: { output: body } } : { chunk: body, end: more ? null : {} };
}

function loadOutcome(outcome: Frame | string, { folder, handler }: TorchServePlan, worker: string): Readiness {
  const code = typeof outcome === 'string' ? null : outcome.code;
  if (code === 200) return { state: 'ready' };
  const cause = typeof outcome === 'string' ? outcome : `it answered ${code}, "${oneLine(outcome.message)}"`;
  const advice =
    code === OUT_OF_RESOURCES
      ? 'That is a lack of memory or a CUDA error: check that the model fits, and that its GPU is free.'
      : `Check that ${handler} is in that folder, and that what it imports is installed. A failed import is the log's first traceback, not its last.`;
  return {
    state: 'unusable',
    summary: `Worker ${worker} could not load ${folder}: ${cause}.`,
    advice: `${advice}\nRead its whole log: benchtop logs --worker ${worker}`,
  };
}

function raised({ code, message }: Frame, worker: string): SampleError {
  const answer = `${code} "${oneLine(message)}"`;
  const log = `the cause is in: benchtop logs --worker ${worker}`;
  if (code === OUT_OF_RESOURCES)
    return { kind: 'out_of_resources', message: `${answer}, a lack of memory or a CUDA error; ${log}` };
  return { kind: code === HANDLER_FAILED ? 'worker_error' : `status_${code}`, message: `${answer}; ${log}` };
}
