import type { Reservations } from '../hosts/gpu-reservations.js';
import { type GpuId, gpuIdOn } from '../protocol/gpu-id.js';
import type { Warning } from '../protocol/report.js';
import { deviceId, type GpuDevice, type GpuInventory } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { read } from '../util/schemas.js';
import { oneLine } from '../util/text.js';
import { chooseGpus, type GpuChoice } from '../workers/gpu-choice.js';
import { usesGpuPool } from './gpu-needs.js';
import { OPTIONS, type Settings } from './options.js';

/** What planning knows of a node. */
export interface PlanNode {
  name: string;
  /** The variables that say which GPUs may be used there. */
  env: NodeJS.ProcessEnv;
  inventory: GpuInventory;
  /** Slurm manages the node's GPUs, and has given this job none of them. */
  lacksGrant?: boolean;
}

export interface PlanNodes {
  nodes: PlanNode[];
  reservations: Pick<Reservations, 'take' | 'isAvailable' | 'settled'>;
}

interface NodeGpus {
  ids: GpuId[];
  devices: GpuDevice[];
  warnings: Warning[];
}

/** Chooses and reserves GPUs on every node. Numbers in `--gpus` mean those GPUs of each node. */
export async function chooseNodeGpus(settings: Settings, { nodes, reservations }: PlanNodes): Promise<NodeGpus> {
  const chooseAndReserve = async (): Promise<NodeGpus> => {
    const chosen = chooseOnAll(settings, nodes, (device) => reservations.isAvailable(device));
    if (!settings.wait) for (const device of chosen.devices) reservations.take(device);
    await reservations.settled();
    return chosen;
  };
  await chooseAndReserve();
  // Another session may have won some of them meanwhile.
  return chooseAndReserve();
}

function chooseOnAll(settings: Settings, nodes: PlanNode[], reserve: (device: GpuDevice) => boolean): NodeGpus {
  const all: NodeGpus = { ids: [], devices: [], warnings: [] };
  const refusals: UsageError[] = [];
  for (const node of nodes) {
    const { name: host, inventory } = node;
    try {
      const { gpus, warnings } = chooseOn(node, settings, reserve);
      const ids = gpus.map((index) => gpuIdOn(host, index));
      all.ids.push(...ids);
      if ('devices' in inventory)
        all.devices.push(...inventory.devices.filter((device) => ids.includes(deviceId(device))));
      all.warnings.push(...warnings.map((each) => ({ ...each, host })));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      refusals.push(new UsageError(`On ${host}: ${error.message}`));
      all.warnings.push({
        code: 'idle_nodes',
        host,
        message: `No worker runs there. ${error.message.split('\n')[0]}`,
      });
    }
  }
  all.warnings = joinAlike(all.warnings);
  // `free` takes what there is, so a full node is only left out.
  if (refusals[0] && ((settings.gpus ?? 'free') !== 'free' || all.ids.length === 0)) throw refusals[0];
  return all;
}

function chooseOn(
  { env, inventory, lacksGrant }: PlanNode,
  settings: Settings,
  reserve: (device: GpuDevice) => boolean,
): GpuChoice {
  const { gpus: wanted = 'free', wait, 'share-gpus': share = false } = settings;
  // Without device limits, a job can see GPUs that it has not been granted.
  if (lacksGrant)
    throw new UsageError(
      'Slurm has granted no GPU there.\nAsk for some in the allocation, as with --gpus-per-node, or leave out --gpus.',
    );
  if (inventory.kind !== 'unavailable') return chooseGpus(wanted, inventory, { share, wait, env, reserve });
  if (usesGpuPool(settings))
    throw new UsageError(
      `Jobs cannot wait for GPUs or share them: ${inventory.reason}.\nLeave out --wait, --gpus-per-job and --gpu-memory.`,
    );
  // Slurm says which GPUs it has granted, even where they cannot be read.
  const granted = Array.isArray(wanted) ? undefined : read(OPTIONS.gpus.schema, env.CUDA_VISIBLE_DEVICES);
  return chooseGpus(granted ?? wanted, inventory, { share, env });
}

/** Nodes that have the same fault share one warning, which names them. A warning about one GPU stays its own. */
function joinAlike(warnings: Warning[]): Warning[] {
  return warnings.flatMap((warning) => {
    const alike = warning.gpu === undefined ? warnings.filter(({ message }) => message === warning.message) : [warning];
    const hosts = oneLine(alike.map(({ host }) => host).join(', '), 100);
    const host = alike.length === 1 ? warning.host : undefined;
    return alike[0] === warning ? { ...warning, host, message: `On ${hosts}: ${warning.message}` } : [];
  });
}
