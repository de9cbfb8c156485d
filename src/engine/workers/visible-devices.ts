import type { GpuDevice } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';

/** HIP reads the first of these that is set. */
const HIP_VARIABLES = ['HIP_VISIBLE_DEVICES', 'CUDA_VISIBLE_DEVICES'];

/** The cards that the environment allows, and the variable that narrowed them last. */
export interface Bound {
  variable: string;
  value: string;
  cards: GpuDevice[];
}

export function inheritedBound(vendor: 'nvidia' | 'amd', cards: GpuDevice[], env: NodeJS.ProcessEnv): Bound | null {
  // On AMD there are two layers, and the second numbers from 0 the cards that the first leaves.
  const layers = vendor === 'amd' ? [['ROCR_VISIBLE_DEVICES'], HIP_VARIABLES] : [['CUDA_VISIBLE_DEVICES']];
  let bound: Bound | null = null;
  let left = cards;
  for (const names of layers) {
    const variable = names.find((name) => env[name] !== undefined);
    if (variable === undefined || left.length === 0) continue;
    const value = env[variable] ?? '';
    const before = left;
    left = visibleCards(value, before);
    if (bound === null || left.length < before.length)
      bound = { variable, value, cards: cards.filter((card) => left.includes(card)) };
  }
  return bound;
}

/** The cards that a list names, in its order. As in CUDA, the list ends at an entry that names none. */
function visibleCards(value: string, cards: GpuDevice[]): GpuDevice[] {
  const visible = new Set<GpuDevice>();
  for (const entry of value.split(',').map((part) => part.trim())) {
    const [card, another] = cards.filter(({ uuid }, index) =>
      entry.startsWith('GPU-') ? uuid?.startsWith(entry) : /^\d+$/.test(entry) && index === Number(entry),
    );
    if (!card || another) break;
    visible.add(card);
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
