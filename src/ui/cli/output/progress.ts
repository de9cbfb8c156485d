import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { SessionHandle } from '../../../engine/protocol/control.js';
import { compareGpuIds, gpuHost } from '../../../engine/protocol/gpu-id.js';
import { anyOnNode } from '../../../engine/protocol/gpu-places.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import {
  currentStages,
  endedCount,
  hasEnded,
  type Snapshot,
  type StagePoint,
  stalledCount,
  type WorkerView,
} from '../../../engine/protocol/snapshot.js';
import { formatClock, formatFixed, formatInteger, formatLatency, pluralize } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { configName, describeResult } from '../../../engine/wording/config.js';
import { missCauses } from '../../../engine/wording/slo.js';
import { nodeTroubles } from '../../text/node-words.js';
import { idList } from '../../text/numbers.js';
import { describeStage, describeWaiting } from '../../text/session-words.js';
import { throughputOf } from '../../text/throughput.js';
import { say } from './print.js';
import { flowItems } from './wrap.js';

const LINE_EVERY_MS = 5000;
const LOG_EVERY_MS = 1000;
const NODES_LISTED = 4;

/** Describes a session's workers and GPUs, for printing once at its start. */
export function describeStart({ session, simulated, workers, load, gpu_pool, grid }: Snapshot): string[] {
  const kind = simulated ? 'simulated server' : workers.every(({ remote }) => remote) ? 'server' : 'worker';
  const pinned = workers.filter(({ gpus }) => gpus.length > 0).map(({ id, gpus }) => `${gpus.join(',')} (${id})`);
  const label = `${simulated ? 'Simulated GPUs' : 'GPUs'} ${gpu_pool ? 'to use when free' : 'taken'}`;
  const gpus =
    pinned.length === 0 ? [] : [`${label}: ${anyOnNode(workers) ? describeNodeGpus(workers) : pinned.join(', ')}`];
  if (grid) return [`Session ${session}: ${pluralize(grid.count, 'configuration')}`, ...gpus];
  return [`Session ${session}: ${pluralize(workers.length, kind)}, ${load}`, ...gpus];
}

/** Lists the GPUs of a few nodes, and only counts those of many. */
function describeNodeGpus(workers: WorkerView[]): string {
  const ids = [...new Set(workers.flatMap(({ gpus }) => gpus))].sort(compareGpuIds);
  const { size } = new Set(ids.map(gpuHost));
  return size <= NODES_LISTED ? idList(ids) : `${formatInteger(ids.length)} on ${pluralize(size, 'node')}`;
}

export function progressLine(snapshot: Snapshot, width: number = Number.POSITIVE_INFINITY): string {
  const { state, samples, elapsed_s, eta_s, live, warmup, step, load, stages, target } = snapshot;
  if (warmup !== null && !hasEnded(state))
    return `${state}  warm-up ${formatInteger(warmup.issued)}${warmup.planned === null ? '' : `/${formatInteger(warmup.planned)}`}`;
  const ended = endedCount(samples);
  const current = currentStages(snapshot).at(-1);
  const rate = throughputOf(snapshot, null);
  const items = [
    `${formatClock(elapsed_s)} ${state}`,
    ...nodeTroubles(snapshot.hosts).map(({ text }) => text),
    describeStage(snapshot),
    (step !== null || stages.length > 1) && load,
    `${formatInteger(ended)}${samples.planned === null ? '' : `/${formatInteger(samples.planned)}`} ended`,
    samples.failed > 0 && `${formatInteger(samples.failed)} failed`,
    samples.cancelled > 0 && `${formatInteger(samples.cancelled)} cancelled`,
    `${formatInteger(samples.in_flight)} in flight`,
    stalledCount(snapshot) > 0 && `${stalledCount(snapshot)} stalled`,
    describeWaiting(snapshot),
    !hasEnded(state) && rate.value !== null && `${formatFixed(rate.value)} ${CAPABILITIES[target].noun}s/${rate.unit}`,
    !hasEnded(state) && live.output_tokens_per_s !== null && `${formatFixed(live.output_tokens_per_s)} tok/s`,
    live.ttft_ms.p50 !== null && `TTFT p50 ${formatLatency(live.ttft_ms.p50)}`,
    eta_s !== null && `ETA ${formatClock(eta_s)}`,
    current?.missed_so_far && `SLO missed${hasEnded(state) ? '' : ' so far'}: ${causesOf(current, snapshot)}`,
  ];
  return flowItems(
    items.flatMap((item) => item || []),
    width,
  );
}

/** Returns a sentence for each step that has missed the SLO. */
export function missedStages(snapshot: Snapshot): string[] {
  return snapshot.stages
    .filter(({ met }) => met === false)
    .map(
      (point) =>
        `Stage ${point.stage} (${describeLoad(point.load)}) missed the SLO because of ${causesOf(point, snapshot)}.`,
    );
}

/**
 * Returns a sentence for each configuration of a grid that has completed, and one for that under way. A line's key stays
 * the same when the report refines its figure.
 */
function configLines({ grid }: Snapshot): { line: string; key: string }[] {
  if (!grid) return [];
  const { configs, ranked_by: metric } = grid;
  return configs
    .toSorted((a, b) => a.config - b.config)
    .flatMap((each) => {
      const name = configName(each);
      const key = `${name} ${each.outcome}`;
      if (each.outcome === 'unfinished' && each.config === grid.config) return { line: `${name} has started.`, key };
      if (each.outcome !== 'completed' || !each.result) return [];
      return { line: `${name}: ${describeResult(each.result, metric)}.`, key };
    });
}

function causesOf({ missed_bounds, failed }: StagePoint, { target }: Snapshot): string {
  return missCauses(missed_bounds, failed, CAPABILITIES[target].noun);
}

/** Returns a message's first line. A last sentence that ends in a colon only introduces the next lines, so it is cut. */
function headlineOf(message: string): string {
  return message.replace(/(?:(?<=\.) [^.\n]*:)?\n.*/s, '');
}

/** Prints a session's progress to stderr when there is no dashboard. */
export class Progress {
  private readonly printed = new Set<string>();

  private state = 'starting';
  private lineAtMs = 0;
  private logAtMs = 0;

  constructor(private readonly session: Pick<SessionHandle, 'inspect'>) {}

  async show(snapshot: Snapshot): Promise<void> {
    const atMs = performance.now();
    // The summary prints each warning in full.
    for (const { message } of snapshot.warnings) this.sayOnce(`Warning: ${headlineOf(message)}`);
    for (const line of missedStages(snapshot)) this.sayOnce(line);
    for (const { line, key } of configLines(snapshot)) this.sayOnce(line, key);
    if (atMs - this.logAtMs >= LOG_EVERY_MS) {
      this.logAtMs = atMs;
      for (const worker of snapshot.workers) if (worker.state === 'starting') await this.showStarting(worker);
    }
    if (snapshot.grid && snapshot.state === 'starting') return;
    if (snapshot.state === this.state && (this.state === 'starting' || atMs - this.lineAtMs < LINE_EVERY_MS)) return;
    this.state = snapshot.state;
    this.lineAtMs = atMs;
    say(progressLine(snapshot));
  }

  private async showStarting({ id, log, url, uptime_s }: WorkerView): Promise<void> {
    if (log === null) {
      if (url !== null && (uptime_s ?? 0) > 1) this.sayOnce(`${id}: waiting for ${url} to be ready`);
      return;
    }
    // An engine that is ending may not answer, and its last snapshot says what happened.
    const line = await this.session.inspect({ about: 'log-line', worker: id }).catch(() => null);
    if (line !== null) this.sayOnce(`${id} starting: ${oneLine(line, 200)}`);
  }

  private sayOnce(line: string, key = line): void {
    if (!this.printed.has(key)) say(line);
    this.printed.add(key);
  }
}
