import type { GpuId } from '../protocol/gpu-id.js';
import type { GpuPoolPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import type { GpuDevice, GpuInventory } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { chooseGpus } from '../workers/gpu-choice.js';
import { planGpuPool, usesGpuPool } from './gpu-needs.js';
import { chooseNodeGpus, type PlanNodes } from './node-gpus.js';
import type { Settings } from './options.js';

export interface PlannedGpus {
  /** The GPUs for the workers, or `null` if they are not pinned. */
  ids: GpuId[] | null;
  /** These are there in a session on several machines. */
  nodes?: string[];
  /** Those of them that the driver lists. */
  devices: GpuDevice[];
  inventory: GpuInventory | null;
  pool: GpuPoolPlan | null;
  warnings: Warning[];
}

/** Chooses the session's GPUs. `reserve` returns false for a GPU that another session has. */
export async function planGpus(
  settings: Settings,
  listGpus: () => Promise<GpuInventory>,
  reserve: (device: GpuDevice) => boolean,
): Promise<PlannedGpus> {
  if (!wantsGpus(settings)) return { ids: null, devices: [], inventory: null, pool: null, warnings: [] };
  const inventory = await listGpus();
  const pooled = usesGpuPool(settings);
  if (pooled && inventory.kind === 'unavailable')
    throw new UsageError(
      `Jobs cannot wait for GPUs or share them here: ${inventory.reason}.\nLeave out --wait, --gpus-per-job and --gpu-memory.`,
    );
  const { gpus: wanted = 'free', workers, 'gpus-per-worker': each = 1, 'max-gpus': maxGpus } = settings;
  const { gpus: ids, warnings } = chooseGpus(wanted, inventory, {
    share: settings['share-gpus'] ?? false,
    wait: settings.wait,
    most: pooled ? undefined : Math.min(maxGpus ?? Infinity, (workers ?? Infinity) * each),
    env: process.env,
    reserve: inventory.kind === 'simulated' ? undefined : reserve,
  });
  if (!pooled && ids.length > (maxGpus ?? Infinity))
    throw new UsageError(`--gpus names ${ids.length} GPUs, and --max-gpus is ${maxGpus}.\nName fewer, or add --wait.`);
  const listed = inventory.kind === 'unavailable' ? [] : inventory.devices;
  const devices = ids.flatMap((id) => listed.find((device) => device.id === id) ?? []);
  return { ids, devices, inventory, pool: pooled ? planGpuPool(settings, ids) : null, warnings };
}

/** Chooses the GPUs of a session on several machines. */
export async function planNodeGpus(settings: Settings, cluster: PlanNodes): Promise<PlannedGpus> {
  const chosen = wantsGpus(settings)
    ? await chooseNodeGpus(settings, cluster)
    : { ids: null, devices: [], warnings: [] };
  const pool = chosen.ids !== null && usesGpuPool(settings) ? planGpuPool(settings, chosen.ids) : null;
  return { ...chosen, nodes: cluster.nodes.map(({ name }) => name), inventory: null, pool };
}

export function wantsGpus(settings: Settings): boolean {
  return settings.gpus !== undefined || usesGpuPool(settings);
}
