import { join } from 'node:path';
import { LogTail } from '../../../engine/logs/tail.js';
import { hasEnded, type Snapshot, type WorkerView } from '../../../engine/protocol/snapshot.js';
import { formatClock, formatFixed, formatInteger, formatLatency, pluralize } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { say } from './print.js';

const LINE_EVERY_MS = 5000;
const LOG_EVERY_MS = 1000;

/** What a session has taken, said once at its start. */
export function describeStart({ session, simulated, workers, load }: Snapshot): string[] {
  const kind = simulated ? 'simulated server' : workers.every(({ remote }) => remote) ? 'server' : 'worker';
  const pinned = workers.filter(({ gpus }) => gpus.length > 0).map(({ id, gpus }) => `${gpus.join(',')} (${id})`);
  const gpus = pinned.length === 0 ? [] : [`${simulated ? 'Simulated GPUs' : 'GPUs'} taken: ${pinned.join(', ')}`];
  return [`Session ${session}: ${pluralize(workers.length, kind)}, ${load}`, ...gpus];
}

export function progressLine({ state, samples, elapsed_s, eta_s, live, warmup, step, load, stages }: Snapshot): string {
  if (warmup !== null) return `${state}  warm-up ${formatInteger(warmup.issued)}/${formatInteger(warmup.planned)}`;
  const ended = samples.completed + samples.failed + samples.cancelled;
  return [
    `${formatClock(elapsed_s)} ${state}`,
    step !== null && `step ${step.number} of ${step.searching ? 'about ' : ''}${step.of}`,
    (step !== null || stages.length > 1) && load,
    `${formatInteger(ended)}${samples.planned === null ? '' : `/${formatInteger(samples.planned)}`} ended`,
    samples.failed > 0 && `${formatInteger(samples.failed)} failed`,
    samples.cancelled > 0 && `${formatInteger(samples.cancelled)} cancelled`,
    `${formatInteger(samples.in_flight)} in flight`,
    !hasEnded(state) && live.samples_per_s !== null && `${formatFixed(live.samples_per_s)} samples/s`,
    !hasEnded(state) && live.output_tokens_per_s !== null && `${formatFixed(live.output_tokens_per_s)} tok/s`,
    live.ttft_ms.p50 !== null && `TTFT p50 ${formatLatency(live.ttft_ms.p50)}`,
    eta_s !== null && `ETA ${formatClock(eta_s)}`,
  ]
    .filter(Boolean)
    .join('  ');
}

/** Tells on stderr how a session is doing, for when there is no dashboard. */
export class Progress {
  private readonly said = new Set<string>();
  private readonly tails = new Map<string, LogTail>();
  private state = 'starting';
  private lineAtMs = 0;
  private logAtMs = 0;

  async show(snapshot: Snapshot): Promise<void> {
    const atMs = performance.now();
    // The rest of a long warning comes with the summary.
    for (const { message } of snapshot.warnings)
      this.sayOnce(`Warning: ${message.split('\n')[0]?.replace(/ Its last output:$/, '')}`);
    if (atMs - this.logAtMs >= LOG_EVERY_MS) {
      this.logAtMs = atMs;
      for (const worker of snapshot.workers)
        if (worker.state === 'starting') await this.showStarting(snapshot.folder, worker);
    }
    if (snapshot.state === this.state && (this.state === 'starting' || atMs - this.lineAtMs < LINE_EVERY_MS)) return;
    this.state = snapshot.state;
    this.lineAtMs = atMs;
    say(progressLine(snapshot));
  }

  private async showStarting(folder: string, { id, log, url, uptime_s }: WorkerView): Promise<void> {
    if (log === null) {
      if (url !== null && (uptime_s ?? 0) > 1) this.sayOnce(`${id}: waiting for ${url} to be ready`);
      return;
    }
    const tail = this.tails.get(log) ?? new LogTail(join(folder, log));
    this.tails.set(log, tail);
    const view = await tail.read();
    const line = view.state === 'ok' ? view.lines.findLast((text) => text !== '') : undefined;
    if (line !== undefined) this.sayOnce(`${id} starting: ${oneLine(line, 200)}`);
  }

  private sayOnce(line: string): void {
    if (!this.said.has(line)) say(line);
    this.said.add(line);
  }
}
