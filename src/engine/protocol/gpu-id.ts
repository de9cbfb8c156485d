/**
 * Names a GPU within a session. It is the index that nvidia-smi shows, and on a node it follows the node's name, as in
 * `gpu7:2`. What users' scripts read has the index and a `host` instead.
 */
export type GpuId = number | `${string}:${number}`;

export function gpuIdOn(host: string | undefined, index: number): GpuId {
  return host === undefined ? index : `${host}:${index}`;
}

export function gpuIdOf({ host, gpu_id }: { host?: string; gpu_id: number }): GpuId {
  return gpuIdOn(host, gpu_id);
}

export function gpuIndex(id: GpuId): number {
  return typeof id === 'number' ? id : Number(id.slice(id.lastIndexOf(':') + 1));
}

export function gpuHost(id: GpuId): string | undefined {
  return typeof id === 'number' ? undefined : id.slice(0, id.lastIndexOf(':'));
}

/** Returns the indexes of those GPUs that are on one host. */
export function gpuIndexesOn(host: string | undefined, ids: readonly GpuId[]): number[] {
  return ids.filter((id) => gpuHost(id) === host).map(gpuIndex);
}

/** Sorts by node and then by index, with `n9` before `n10`. */
export function compareGpuIds(a: GpuId, b: GpuId): number {
  const [first = '', second = ''] = [gpuHost(a), gpuHost(b)];
  return first === second ? gpuIndex(a) - gpuIndex(b) : first.localeCompare(second, 'en', { numeric: true });
}
