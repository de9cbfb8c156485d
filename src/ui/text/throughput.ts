import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { Report } from '../../engine/protocol/report.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { type RateUnit, rateUnit } from '../../engine/util/rate-unit.js';

/**
 * Returns the rate of samples over the last ten seconds. For jobs and for an ended session, it covers the whole time. For
 * embeddings and rerank it covers the stage, like the rates of inputs beside it.
 */
export function throughputOf(snapshot: Snapshot, report: Report | null): RateUnit & { value: number | null } {
  const { live, samples, elapsed_s, state, target, generates, stages } = snapshot;
  const jobs = CAPABILITIES[target].processPerSample;
  const soFar = samples.completed > 0 && elapsed_s > 0 ? samples.completed / elapsed_s : null;
  const final = report === null ? soFar : report.throughput.samples_per_s;
  const recent = generates === false ? (stages.at(-1)?.samples_per_s ?? null) : live.samples_per_s;
  const perSecond = hasEnded(state) ? final : jobs ? soFar : recent;
  const { scale, unit } = rateUnit(jobs ? perSecond : null);
  return { scale, unit, value: perSecond === null ? null : perSecond * scale };
}
