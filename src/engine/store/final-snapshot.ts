import { withoutCurrentValues } from '../protocol/gpus.js';
import { levelOf } from '../protocol/load.js';
import type { Report } from '../protocol/report.js';
import { NO_READINGS, type SampleCounts, type Snapshot, type Status } from '../protocol/snapshot.js';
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
  { state, samples: { completed, failed, cancelled } }: Status,
  maxErrorRate: number,
  report: Report | null,
): number {
  if (state === 'cancelled') return EXIT.cancelled;
  // A search chooses loads beyond the capacity on purpose.
  const answer = report?.max_load?.value ?? Number.POSITIVE_INFINITY;
  const beyond = report?.stages.filter(({ load }) => (levelOf(load)?.value ?? 0) > answer) ?? [];
  const excused = (key: 'failed' | 'issued'): number => beyond.reduce((sum, { samples }) => sum + samples[key], 0);
  const tooMany = (failed - excused('failed')) / (completed + failed + cancelled - excused('issued')) > maxErrorRate;
  if (state === 'failed' || state === 'interrupted' || tooMany) return EXIT.failed;
  return report?.slo?.passed === false ? EXIT.gate : EXIT.ok;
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
    host_use: null,
    iteration_address: null,
  };
}
