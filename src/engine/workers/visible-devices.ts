import type { GpuDevice } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';

/** HIP reads the first of these that is set. */
const HIP_VARIABLES = ['HIP_VISIBLE_DEVICES', 'CUDA_VISIBLE_DEVICES'];

/** The GPUs that the environment allows, and the variable that narrowed them last. */
export interface VisibleGpus {
  variable: string;
  value: string;
  devices: GpuDevice[];
}

export function inheritedVisibleGpus(
  vendor: 'nvidia' | 'amd',
  devices: GpuDevice[],
  env: NodeJS.ProcessEnv,
): VisibleGpus | null {
  // On AMD there are two layers, and the second numbers from 0 the GPUs that the first leaves.
  const layers = vendor === 'amd' ? [['ROCR_VISIBLE_DEVICES'], HIP_VARIABLES] : [['CUDA_VISIBLE_DEVICES']];
  let visible: VisibleGpus | null = null;
  let left = devices;
  for (const names of layers) {
    const variable = names.find((name) => env[name] !== undefined);
    if (variable === undefined || left.length === 0) continue;
    const value = env[variable] ?? '';
    const before = left;
    left = visibleDevices(value, before);
    if (visible === null || left.length < before.length)
      visible = { variable, value, devices: devices.filter((device) => left.includes(device)) };
  }
  return visible;
}

/** Returns the GPUs that a list names, in its order. As in CUDA, the list ends at an entry that names none. */
function visibleDevices(value: string, devices: GpuDevice[]): GpuDevice[] {
  const visible = new Set<GpuDevice>();
  for (const entry of value.split(',').map((part) => part.trim())) {
    const [device, another] = devices.filter(({ uuid }, index) =>
      entry.startsWith('GPU-') ? uuid?.startsWith(entry) : /^\d+$/.test(entry) && index === Number(entry),
    );
    if (!device || another) break;
    visible.add(device);
  }
  return [...visible];
}

/** Pinning by number would take a worker out of the MIG slice that it was given. */
export function refuseMigSlices(value: string): void {
  if (!/(^|,)\s*MIG-/.test(value)) return;
  throw new UsageError(
    'CUDA_VISIBLE_DEVICES names MIG slices, and --gpus chooses only whole GPUs.\n' +
      'Leave out --gpus, and the workers inherit the slices.',
  );
}
