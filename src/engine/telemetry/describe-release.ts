import { gpuIdOf } from '../protocol/gpu-id.js';
import type { GpuProcess, GpuSample } from '../protocol/gpus.js';
import { formatMemory } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { SLACK_MB } from './memory-wait.js';

const HOLDERS_NAMED = 3;

/** Says what became of a GPU's memory when a worker was ended. Unless it is `settled`, a later reading may differ. */
export function describeRelease(
  worker: string,
  before: GpuSample,
  after: GpuSample | undefined,
  hasNewTree: boolean,
): { settled: boolean; text: string } {
  const name = `GPU ${gpuIdOf(before)}`;
  const usedMb = after?.memory_used_mb ?? null;
  if (usedMb === null || before.memory_used_mb === null)
    return { settled: true, text: `The memory of ${name} is unknown.` };
  const own = (before.processes ?? []).filter((each) => each.worker === worker);
  const listed = after?.processes ?? [];
  const stuck = listed.filter(
    (each) => own.some(({ pid }) => pid === each.pid) || (each.worker === worker && !hasNewTree),
  );
  if (stuck.length > 0) return { settled: false, text: `${name} has not got its memory back: ${nameHolders(stuck)}.` };
  // Unified memory changes with everything on the host, so only the process list is evidence.
  if (before.unified_memory) {
    const text = own.length > 0 ? `${worker} has left ${name}.` : `No process of ${worker} was seen on ${name}.`;
    return { settled: true, text };
  }
  const newcomers = listed.filter(({ pid }) => !before.processes?.some((each) => each.pid === pid));
  const freedMb = before.memory_used_mb - usedMb + memoryOf(newcomers);
  // Memory that the worker's next job has already taken is not a leftover.
  const others = listed.filter((each) => each.worker !== worker);
  const leftMb = usedMb - (memoryOf(listed) - memoryOf(others));
  const holders =
    others.length > 0 ? `Also there: ${nameHolders(others)}.` : `It still has ${formatMemory(leftMb)} in use.`;
  const rest = leftMb > SLACK_MB ? ` ${holders}` : '';
  if (freedMb >= Math.max(1, memoryOf(own) - SLACK_MB))
    return { settled: true, text: `${name} got ${formatMemory(freedMb)} back.${rest}` };
  if (usedMb <= SLACK_MB)
    return { settled: true, text: hasNewTree ? `${name} goes to the next job.` : `${name} is free.` };
  // If every process is known and none was the worker's, the worker had nothing to free.
  const hadNothing = own.length === 0 && before.processes?.every(({ user }) => user !== null) === true;
  const verdict = hadNothing ? `${name} held nothing of ${worker}'s.` : `${name} has not got all its memory back.`;
  return { settled: hadNothing, text: verdict + rest };
}

function memoryOf(processes: GpuProcess[]): number {
  return processes.reduce((sum, each) => sum + (each.memory_used_mb ?? 0), 0);
}

function nameHolders(processes: GpuProcess[]): string {
  const names = processes.slice(0, HOLDERS_NAMED).map(({ pid, user, worker, memory_used_mb: usedMb }) => {
    const owner = worker ?? (user && oneLine(user));
    return `${owner ? `${owner}'s ` : ''}PID ${pid}${usedMb === null ? '' : ` with ${formatMemory(usedMb)}`}`;
  });
  return names.join(', ') + (processes.length > HOLDERS_NAMED ? ` and ${processes.length - HOLDERS_NAMED} more` : '');
}
