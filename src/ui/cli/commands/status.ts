import { findSession } from '../../../engine/client/find-session.js';
import { hasEnded, publicStatus, type Snapshot, type WorkerView } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatGib, formatPercent } from '../../../engine/util/format.js';
import { describeUnreadable, otherUsers, whyNoGpus } from '../../text/gpu-words.js';
import { describeMetrics } from '../../text/metrics.js';
import { type Args, refuseTogether } from '../command.js';
import { nodeTable } from '../output/node-table.js';
import { outputWidth, print, printJson } from '../output/print.js';
import { missedStages, progressLine } from '../output/progress.js';
import { gpuTable, usageTable, workerTable } from '../output/status-tables.js';
import { printTmuxLine } from '../output/tmux-line.js';
import { flowItems } from '../output/wrap.js';

export async function status(args: Args): Promise<number> {
  const { flags } = args;
  const [reference] = args.words;
  refuseTogether(args, 'json', 'tmux');
  if (flags.tmux) return printTmuxLine(reference);
  const snapshot = await findSession(reference, 'read');
  if (flags.json) printJson(publicStatus(snapshot));
  else print(formatStatus(snapshot));
  return EXIT.ok;
}

function formatStatus(snapshot: Snapshot): string {
  const others = hasEnded(snapshot.state) ? '' : otherUsers(snapshot.gpus);
  const { sampler, host_use: host } = snapshot;
  return [
    `${snapshot.session} on ${snapshot.host}: ${snapshot.load}${snapshot.simulated ? ', SIMULATED' : ''}\n${progressLine(snapshot, outputWidth())}`,
    missedStages(snapshot).join('\n'),
    nodeTable(snapshot.hosts ?? [], snapshot.gpus),
    workerTable(snapshot.workers),
    metricLines(snapshot.workers),
    usageTable(snapshot.workers),
    gpuTable(snapshot.gpus),
    sampler.state === 'stale' && whyNoGpus(sampler),
    describeUnreadable(sampler) && `${describeUnreadable(sampler)}.`,
    others && `Processes outside this session are on the GPUs: ${others}`,
    host &&
      `Host: CPU ${formatPercent(host.cpu_percent)}, memory ${formatGib(host.memory_rss_mb)} of ${formatGib(host.memory_total_mb)} GiB`,
    snapshot.state === 'interrupted' && 'Until its report is rebuilt, these counts may lag its last two seconds.',
    snapshot.failure,
    `Files: ${snapshot.folder}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function metricLines(workers: WorkerView[]): string {
  return workers
    .filter(({ metrics }) => Object.keys(metrics).length > 0)
    .map(({ id, metrics, metrics_job: job }) =>
      flowItems([job === undefined ? id : `${id}, job ${job}`, ...describeMetrics(metrics)], outputWidth()),
    )
    .join('\n');
}
