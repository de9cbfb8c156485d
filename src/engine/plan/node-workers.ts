import { type GpuId, gpuHost } from '../protocol/gpu-id.js';
import type { Plan, WorkersPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { pluralize } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { usesGpuPool } from './gpu-needs.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

/** A place for one worker. `round` counts the places on the same nodes. */
interface Slot {
  hosts: string[];
  gpus: GpuId[];
  group: number;
  round: number;
}

/** Spreads the workers evenly over the nodes, and lists them node by node. `gpus` is `null` if they are not pinned. */
export function placeOnNodes(
  settings: Settings,
  nodes: string[],
  gpus: GpuId[] | null,
): Pick<WorkersPlan, 'gpus' | 'hosts'> {
  const { 'nodes-per-worker': span = 1, 'max-gpus': maxGpus } = settings;
  const gpusOn = (host: string): GpuId[] => gpus?.filter((id) => gpuHost(id) === host) ?? [];
  const counts = nodes.map((host) => gpusOn(host).length);
  const each = gpus === null ? 0 : gpusPerNode(settings, counts);
  const usable = nodes.filter((host) => gpusOn(host).length >= each);
  if (usable.length < span)
    throw new OptionError(['nodes-per-worker', 'gpus-per-worker'], describeShortage(span, each, counts));
  const slots = Array.from({ length: Math.floor(usable.length / span) }).flatMap((_, group) => {
    const hosts = usable.slice(group * span, (group + 1) * span);
    const length = each === 0 ? 1 : Math.floor(Math.min(...hosts.map((host) => gpusOn(host).length)) / each);
    return Array.from({ length }, (_, round): Slot => {
      const own = hosts.flatMap((host) => gpusOn(host).slice(round * each, (round + 1) * each));
      return { hosts, gpus: own, group, round };
    });
  });
  const allowed =
    maxGpus === undefined || each === 0 || usesGpuPool(settings) ? slots.length : Math.floor(maxGpus / (each * span));
  const open = slots.sort((a, b) => a.round - b.round).slice(0, allowed);
  const count = settings.workers ?? open.length;
  if (open.length === 0 || (count > open.length && each > 0 && !settings['share-gpus']))
    throw new OptionError(
      ['gpus', 'workers', 'share-gpus'],
      `The nodes' GPUs${maxGpus ? ', with --max-gpus,' : ''} have room for ${pluralize(open.length, 'worker')}, and not for ${count || 1}.\nLower --workers, or add --share-gpus.`,
    );
  const chosen = Array.from({ length: count }, (_, index) => open[index % open.length] as Slot).sort(
    (a, b) => a.group - b.group,
  );
  return { gpus: chosen.map((slot) => slot.gpus), hosts: chosen.map((slot) => slot.hosts) };
}

/** Warns of nodes that are paid for and get no worker. */
export function idleNodeWarnings({ workers, grid }: Plan, nodes: string[], warned: Warning[]): Warning[] {
  if (workers.hosts === undefined) return [];
  const used = (grid?.configs ?? [workers]).flatMap(({ hosts = [] }) => hosts.flat());
  const idle = nodes.filter(
    (node) => !used.includes(node) && !warned.some(({ code, host }) => code === 'idle_nodes' && host === node),
  );
  const message = `No worker runs on ${oneLine(idle.join(', '))}.\nUse fewer nodes, or change --workers or --nodes-per-worker.`;
  return idle.length === 0 ? [] : [{ code: 'idle_nodes', message }];
}

/** Says why no `span` nodes have `each` GPUs. `counts` has the number of the session's GPUs on every node. */
function describeShortage(span: number, each: number, counts: number[]): string {
  if (counts.length < span)
    return `A worker needs ${span} nodes, and the session has only ${pluralize(counts.length, 'node')}.\nUse more nodes, or lower --nodes-per-worker.`;
  const needs = `A worker needs ${pluralize(each, 'GPU')} on ${span === 1 ? 'one node' : `each of ${span} nodes`}`;
  const fitting = counts.filter((count) => count >= each).length;
  return fitting > 0
    ? `${needs}, and the session has that many on only ${pluralize(fitting, 'node')}.\nLower --gpus-per-worker or --nodes-per-worker.`
    : `${needs}, and the session has at most ${pluralize(Math.max(...counts), 'GPU')} on a node.\nLower --gpus-per-worker, or spread it over more nodes with --nodes-per-worker.`;
}

/** By default, a worker that spans nodes takes as many GPUs on each as the smallest has. */
function gpusPerNode({ 'nodes-per-worker': span = 1, 'gpus-per-worker': total }: Settings, counts: number[]): number {
  if (total === undefined) return span === 1 ? 1 : Math.min(...counts.filter((count) => count > 0));
  if (total % span === 0) return total / span;
  throw new OptionError(
    ['gpus-per-worker', 'nodes-per-worker'],
    `--gpus-per-worker ${total} cannot be divided among ${span} nodes. Change one of them.`,
  );
}
