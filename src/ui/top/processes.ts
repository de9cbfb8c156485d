import { type GpuProcess, unreadableGpus } from '../../engine/protocol/gpus.js';
import { formatGib, UNKNOWN } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { wrapWords } from '../text/cells.js';
import { lostWords, ROLE_NAMES } from '../text/gpu-words.js';
import { clamp, idList } from '../text/numbers.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import { rule } from '../widgets/rule.js';
import { type MachineView, type Owner, ownersOf } from './view.js';

const FULL_COLUMNS = 76;
const STRANGER = "someone else's";
const HIDDEN = 'Some processes cannot be seen from here, as in a container, so their owners are unknown.';
const GONE = 'Some processes have ended or are hidden from you, so their owners are unknown.';

/** A row is made only when it is shown, since there can be hundreds. */
export type LazyLine = () => Line;

/** The border and the GPUs' processes: GPU by GPU, the largest first. */
export function processLines(view: MachineView, columns: number): LazyLine[] {
  const { gpus, sampler, inContainer } = view;
  if (gpus.length === 0) return [];
  const owners = ownersOf(view);
  const listed = gpus.flatMap(({ gpu_id, processes }) =>
    (processes ?? [])
      .toSorted((a, b) => (b.memory_used_mb ?? 0) - (a.memory_used_mb ?? 0) || a.pid - b.pid)
      .map((each) => ({ gpu_id, each })),
  );
  const processes = listed.map(({ each }) => each);
  const lost = unreadableGpus(sampler);
  const unlisted = gpus.flatMap(({ gpu_id, processes }) =>
    processes === null && !lost.includes(gpu_id) ? gpu_id : [],
  );
  const remarks = [
    lost.length > 0 && `${lostWords(sampler)}, so what runs there is unknown.`,
    unlisted.length > 0 &&
      (sampler.state === 'ok'
        ? `The driver does not say what runs on GPU ${idList(unlisted)}.`
        : 'Unknown while the readings are stale.'),
    unlisted.length + lost.length === 0 && listed.length === 0 && 'No process is on a GPU.',
    processes.some(isHidden) && (inContainer ? HIDDEN : GONE),
  ];
  const longest = Math.max(STRANGER.length, ...[...owners.values()].map(({ session }) => session.length + 4));
  const ownerWidth = clamp(longest, 0, Math.floor(columns / 3));
  const heading = `GPU     PID  ${'user'.padEnd(10)}   GiB  ${'whose'.padEnd(ownerWidth)}  command`;
  const top: Line[] = [
    rule(listed.length > 0 ? `Processes: ${listed.length}` : 'Processes', userTotals(processes), columns, false),
    ...remarks.flatMap((text) => (text ? wrapWords(text, columns) : [])).map((row) => [dim(row)]),
    ...(listed.length > 0 && columns >= FULL_COLUMNS ? [[dim(heading)]] : []),
  ];
  const lineOf = (gpuId: number, each: GpuProcess): Line =>
    columns >= FULL_COLUMNS
      ? fullLine(gpuId, each, owners.get(each.pid), ownerWidth)
      : shortLine(gpuId, each, owners.get(each.pid), columns);
  return [
    ...top.map((line) => () => line),
    ...listed.map(
      ({ gpu_id, each }) =>
        () =>
          lineOf(gpu_id, each),
    ),
  ];
}

function fullLine(gpuId: number, each: GpuProcess, owner: Owner | undefined, ownerWidth: number): Line {
  return [
    `${String(gpuId).padStart(2)} ${String(each.pid).padStart(8)}  `,
    ...fit([oneLine(each.user ?? UNKNOWN)], 10),
    `${formatGib(each.memory_used_mb).padStart(6)}  `,
    ...fit(owner ? ownerName(owner, ownerWidth) : [dim(outsiderName(each))], ownerWidth),
    `  ${oneLine(each.command ?? UNKNOWN)}`,
  ];
}

function shortLine(gpuId: number, each: GpuProcess, owner: Owner | undefined, columns: number): Line {
  const lead = [`${String(gpuId).padStart(2)} `, ...fit([oneLine(each.user ?? UNKNOWN)], 8)];
  const what = owner ? ownerName(owner, columns - 21) : [oneLine(each.command ?? `PID ${each.pid}`)];
  return [...lead, formatGib(each.memory_used_mb).padStart(5), dim(' GiB '), ...what];
}

/** A long session's name gives way, and never the worker's. */
function ownerName({ session, worker }: Owner, width: number): Line {
  if (worker === null) return [styled('accent', oneLine(session, Math.max(2, width)))];
  return [styled('accent', `${oneLine(session, Math.max(2, width - worker.length - 1))} ${oneLine(worker)}`)];
}

/** Names the owner of a process that belongs to no session. */
function outsiderName(each: GpuProcess): string {
  if (each.role !== undefined) return ROLE_NAMES[each.role];
  return isHidden(each) ? 'unknown' : STRANGER;
}

function isHidden({ user, command }: GpuProcess): boolean {
  return user === null && command === null;
}

/** Totals each user's memory, largest first. A total with an unknown part is unknown. */
function userTotals(processes: GpuProcess[]): Line[] {
  const totals = new Map<string, number | null>();
  for (const { user, memory_used_mb: usedMb } of processes) {
    if (user === null) continue;
    const sumMb = totals.get(user);
    totals.set(user, sumMb === null || usedMb === null ? null : (sumMb ?? 0) + usedMb);
  }
  return [...totals]
    .sort(([, a], [, b]) => (b ?? 0) - (a ?? 0))
    .map(([user, usedMb]) => [`${oneLine(user, 16)} ${formatGib(usedMb)}`, dim(' GiB')]);
}
