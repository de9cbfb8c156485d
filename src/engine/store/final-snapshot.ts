import { UNKNOWN_HOST_USE, withoutCurrentValues } from '../protocol/gpus.js';
import { levelOf } from '../protocol/load.js';
import type { Report, StageFigures } from '../protocol/report.js';
import { endedCount, NO_READINGS, type SampleCounts, type Snapshot } from '../protocol/snapshot.js';
import { EXIT } from '../util/errors.js';

/** An ended session takes its counts from its report. */
export function finalCounts(
  { samples: { issued, completed, failed, cancelled } }: Report,
  planned: number | null,
): SampleCounts {
  return { planned, queued: Math.max(0, (planned ?? 0) - issued), in_flight: 0, completed, failed, cancelled };
}

/** Returns the exit code of `run` for a session that has ended. */
export function exitCodeOf(
  { state, samples: counts }: Pick<Snapshot, 'state' | 'samples'>,
  maxErrorRate: number,
  report: Report | null,
): number {
  if (state === 'cancelled') return EXIT.cancelled;
  const beyond = report?.stages.filter((stage) => mayFail(stage, report)) ?? [];
  const excused = (key: 'failed' | 'issued'): number => beyond.reduce((sum, { samples }) => sum + samples[key], 0);
  const tooMany = (counts.failed - excused('failed')) / (endedCount(counts) - excused('issued')) > maxErrorRate;
  if (state === 'failed' || state === 'interrupted' || tooMany) return EXIT.failed;
  return report?.slo?.passed === false ? EXIT.gate : EXIT.ok;
}

/** A search or a ramp goes beyond the capacity on purpose, and of a grid's configurations only the winner must work. */
function mayFail({ load, config, superseded }: StageFigures, report: Report): boolean {
  const own = report.configs?.[config ?? -1];
  if (superseded || own?.outcome === 'failed' || (own && report.best && own.config !== report.best.config)) return true;
  return (levelOf(load)?.value ?? 0) > ((own ?? report).max_load?.value ?? Number.POSITIVE_INFINITY);
}

/** Returns what a session's last snapshot becomes once its engine has died. */
export function interrupted(last: Snapshot): Snapshot {
  const { samples } = last;
  return {
    ...last,
    state: 'interrupted',
    engine_pid: null,
    eta_s: null,
    exit_code: EXIT.failed,
    failure: `The engine of ${last.session} died. What it had recorded is kept.\nRun what is left with benchtop continue ${last.session}, or see it with benchtop report ${last.session}`,
    samples: { ...samples, in_flight: 0, cancelled: samples.cancelled + samples.in_flight },
    workers: last.workers.map((worker) => ({
      ...worker,
      ...NO_READINGS,
      state: 'down',
      pid: null,
      uptime_s: null,
      in_flight: 0,
    })),
    gpus: last.gpus.map(withoutCurrentValues),
    ...(last.hosts && { hosts: last.hosts.map((node) => ({ ...node, ...UNKNOWN_HOST_USE })) }),
    host_use: null,
    iteration_address: null,
  };
}
