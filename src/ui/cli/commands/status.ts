import { findSession } from '../../../engine/client/find-session.js';
import { hasEnded, publicStatus, type Snapshot, type WorkerView } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import {
  formatCompact,
  formatGib,
  formatInteger,
  formatPercent,
  formatWhole,
  UNKNOWN,
} from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { lostWords, otherUsers, whyNoGpus } from '../../text/gpu-words.js';
import { metricWords } from '../../text/metrics.js';
import type { Args } from '../command.js';
import { print, printJson, table } from '../output/print.js';
import { progressLine } from '../output/progress.js';
import { printTmuxLine } from '../output/tmux-line.js';

export async function status({ words: [reference], flags }: Args): Promise<number> {
  if (flags.json && flags.tmux) throw new UsageError('--json and --tmux do not go together. Leave out one of them.');
  if (flags.tmux) return printTmuxLine(reference);
  const snapshot = await findSession(reference, 'read');
  if (flags.json) printJson(publicStatus(snapshot));
  else print(formatStatus(snapshot));
  return EXIT.ok;
}

function formatStatus(snapshot: Snapshot): string {
  const workers = snapshot.workers.map((worker) => [
    worker.id,
    worker.state,
    String(worker.pid ?? UNKNOWN),
    worker.gpus.join(',') || UNKNOWN,
    ...[worker.in_flight, worker.completed, worker.failed, worker.restarts].map(formatInteger),
    worker.url ?? UNKNOWN,
    worker.note ?? '',
  ]);
  const gpus = snapshot.gpus.map((gpu) => [
    `${gpu.gpu_id} ${gpu.name ?? ''}`,
    ...[gpu.util_percent, gpu.peak_util_percent].map(formatPercent),
    ...[gpu.memory_used_mb, gpu.peak_memory_used_mb, gpu.memory_total_mb].map(formatGib),
    formatWhole(gpu.power_w ?? null, ' W'),
    formatWhole(gpu.temperature_c ?? null, '°C'),
    gpu.throttle_reasons ? gpu.throttle_reasons.join(',') || 'no' : UNKNOWN,
  ]);
  const others = hasEnded(snapshot.state) ? '' : otherUsers(snapshot.gpus);
  const { sampler, host_use: host } = snapshot;
  return [
    `${snapshot.session} on ${snapshot.host}: ${snapshot.load}${snapshot.simulated ? ', SIMULATED' : ''}\n${progressLine(snapshot)}`,
    table([
      ['worker', 'state', 'PID', 'GPUs', 'in flight', 'done', 'failed', 'restarts', 'address', 'last went down'],
      ...workers,
    ]),
    snapshot.workers
      .flatMap(({ id, metrics }) =>
        Object.keys(metrics).length > 0 ? [`${id}  ${oneLine(metricWords(metrics).join('  '), 2000)}`] : [],
      )
      .join('\n'),
    useTable(snapshot.workers),
    gpus.length > 0 && table([['GPU', 'util', 'peak', 'GiB', 'peak', 'of', 'power', 'heat', 'throttled'], ...gpus], 1),
    sampler.state === 'stale' && whyNoGpus(sampler),
    lostWords(sampler) && `${lostWords(sampler)}.`,
    others && `Someone else is on the GPUs: ${others}`,
    host &&
      `Host: CPU ${formatPercent(host.cpu_percent)}, memory ${formatGib(host.memory_rss_mb)} of ${formatGib(host.memory_total_mb)} GiB`,
    snapshot.state === 'interrupted' && 'Until its report is rebuilt, these counts may lag its last two seconds.',
    snapshot.failure,
    `Files: ${snapshot.folder}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** What each worker uses, and what its server says of its own load. */
function useTable(workers: WorkerView[]): string {
  const rows = workers
    .filter(({ server, memory_rss_mb }) => server || memory_rss_mb)
    .map(({ id, server, cpu_percent, memory_rss_mb, gpu_memory_mb }) => [
      id,
      formatPercent(cpu_percent),
      ...[memory_rss_mb, gpu_memory_mb].map(formatGib),
      formatCompact(server?.waiting ?? null),
      formatCompact(server?.running ?? null),
      formatPercent(server?.kv_cache_percent ?? null),
    ]);
  return rows.length === 0
    ? ''
    : table([['worker', 'CPU', 'RAM GiB', 'GPU GiB', 'waiting', 'running', 'KV cache'], ...rows], 1);
}
