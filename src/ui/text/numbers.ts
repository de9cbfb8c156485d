import { type GpuId, gpuHost, gpuIndexesOn } from '../../engine/protocol/gpu-id.js';

/** "0,2", or "0-3" for a longer run. The GPUs of nodes read "n1:0-3 n2:0". */
export function idList(ids: readonly GpuId[]): string {
  const hosts = [...new Set(ids.map(gpuHost))];
  return hosts.map((host) => (host === undefined ? '' : `${host}:`) + numberList(gpuIndexesOn(host, ids))).join(' ');
}

function numberList(ids: number[]): string {
  const inRow = ids.length > 2 && ids.every((id, index) => id - index === ids[0]);
  return inRow ? `${ids[0]}-${ids.at(-1)}` : ids.join(',');
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(highest, value));
}

/** Formats the age of a process in its two largest units, such as "42s", "5m07s", "3h12m" or "2d05h". */
export function formatAge(seconds: number): string {
  const whole = Math.floor(seconds);
  const parts = [Math.floor(whole / 86_400), Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60];
  const first = parts.findIndex((part) => part > 0);
  if (first < 0 || first === 3) return `${whole}s`;
  return `${parts[first]}${'dhms'[first]}${String(parts[first + 1]).padStart(2, '0')}${'dhms'[first + 1]}`;
}
