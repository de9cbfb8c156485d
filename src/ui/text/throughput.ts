import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { Report } from '../../engine/protocol/report.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { type RateUnit, rateUnit } from '../../engine/util/rate-unit.js';

/** Samples in a unit of time, over the last ten seconds. For an ended session, and jobs, over all its time. */
export function throughputOf(snapshot: Snapshot, report: Report | null): RateUnit & { value: number | null } {
  const { live, samples, elapsed_s, state, target } = snapshot;
  const jobs = CAPABILITIES[target].processPerSample;
  const soFar = samples.completed > 0 && elapsed_s > 0 ? samples.completed / elapsed_s : null;
  const final = report === null ? soFar : report.throughput.samples_per_s;
  const perSecond = hasEnded(state) ? final : jobs ? soFar : live.samples_per_s;
  const { scale, unit } = rateUnit(jobs ? perSecond : null);
  return { scale, unit, value: perSecond === null ? null : perSecond * scale };
}
