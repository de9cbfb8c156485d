import { withoutCurrentValues } from '../protocol/gpus.js';
import { NO_READINGS, type Snapshot } from '../protocol/snapshot.js';
import { EXIT } from '../util/errors.js';

/** What a session's last snapshot becomes once its engine has died. */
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
