import { appendFileSync, closeSync, openSync } from 'node:fs';
import type { ResourceReading } from '../protocol/gpus.js';
import { ResourceSampler } from '../telemetry/sampler/sampler.js';
import { MAX_TIMER_MS } from '../util/deadline.js';
import { BenchtopError, fileCause, UsageError } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import { RequestChannel } from '../util/request-channel.js';
import { read, type Schema, text, wholeNumber } from '../util/schemas.js';
import { didYouMean } from '../util/suggest.js';

/** A reading may be this late, which allows for one hang and a restart of the sampler. */
const LATE_MS = 15_000;

export interface OpenSamplerOptions {
  /** Each reading is appended to this file as a line of JSON. */
  file?: string;
  /** Each reading merges this many subsamples. The default is 5. */
  subsamples?: number;
  /** Subsamples are this far apart. The default is 200. */
  subsampleIntervalMs?: number;
}

export interface Sampler {
  sample(): Promise<ResourceReading>;
  /** Writes the unfinished reading, and ends the sampler's process. */
  close(): Promise<void>;
}

const OPTIONS = new Map<string, Schema>([
  ['file', text],
  ['subsamples', wholeNumber(1, 1000)],
  ['subsampleIntervalMs', wholeNumber(1, 3_600_000)],
]);

/** Starts reading the GPUs and the host. An open sampler does not keep the program from ending. */
export function openSampler(options: OpenSamplerOptions = {}): Sampler {
  const names = [...OPTIONS.keys()];
  if (typeof options === 'string')
    throw new UsageError("openSampler takes an object, such as { file: 'readings.jsonl' }.");
  for (const [name, value] of Object.entries(options)) {
    const schema = OPTIONS.get(name);
    if (schema !== undefined && (value === undefined || read(schema, value) === value)) continue;
    const problem = schema === undefined ? `there is no option "${name}"` : `${name}: give ${schema.expected}`;
    const hint = schema === undefined ? didYouMean(name, names) : '';
    throw new UsageError(`openSampler: ${problem}.${hint}\nIts options are ${names.join(', ')}.`);
  }
  const { file, subsamples = 5, subsampleIntervalMs = 200 } = options;
  return new OpenSampler({ file, subsamples, subsampleIntervalMs });
}

class OpenSampler implements Sampler {
  private readonly sampler: ResourceSampler;
  private readonly fd: number | null;
  private readonly waiters = new RequestChannel<ResourceReading | BenchtopError>();
  private writeError: BenchtopError | null = null;
  private closing: Promise<void> | null = null;

  constructor(private readonly options: { file?: string; subsamples: number; subsampleIntervalMs: number }) {
    const { file, ...sampling } = options;
    try {
      this.fd = file === undefined ? null : openSync(file, 'a');
    } catch (error) {
      throw this.cannotWrite(error);
    }
    this.sampler = new ResourceSampler({ ...sampling, background: true, onReading: (reading) => this.take(reading) });
  }

  async sample(): Promise<ResourceReading> {
    if (this.closing !== null) throw closedError();
    const limitMs = Math.min(this.options.subsamples * this.options.subsampleIntervalMs + LATE_MS, MAX_TIMER_MS);
    // Readings arrive by themselves, so nothing is sent. The timeout keeps the program alive during the wait.
    const result = (await this.waiters.request(() => undefined, limitMs)) ?? this.lateError(limitMs);
    if (result instanceof BenchtopError) throw result;
    return result;
  }

  close(): Promise<void> {
    this.closing ??= this.sampler.close().then(() => {
      this.waiters.replyToAll(closedError());
      if (this.fd !== null) closeSync(this.fd);
      if (this.writeError) throw this.writeError;
    });
    return this.closing;
  }

  private take(reading: ResourceReading): void {
    try {
      // After a failure the last line may be torn, and nothing is added to it.
      if (this.fd !== null && this.writeError === null) appendFileSync(this.fd, `${JSON.stringify(reading)}\n`);
    } catch (error) {
      this.writeError = this.cannotWrite(error);
    }
    this.waiters.replyToAll(this.writeError ?? reading);
  }

  private cannotWrite(error: unknown): BenchtopError {
    return new BenchtopError(
      `Cannot write readings to ${this.options.file}: ${fileCause(error)}.\nGive openSampler another file.`,
    );
  }

  private lateError(limitMs: number): BenchtopError {
    const health = this.sampler.health();
    const cause = 'reason' in health ? `: ${health.reason}` : '';
    return new BenchtopError(
      `No reading came within ${formatDuration(limitMs)}${cause}.\nThe sampler keeps trying: ask again.`,
    );
  }
}

function closedError(): BenchtopError {
  return new BenchtopError('The sampler is closed.\nOpen another with openSampler().');
}
