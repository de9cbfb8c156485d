import { levelOf } from '../../protocol/load.js';
import type { StageFigures } from '../../protocol/report.js';

/** From the lightest load to the heaviest, which is not the order of a search. */
export function byLevel(stages: StageFigures[]): StageFigures[] {
  return stages.toSorted((a, b) => (levelOf(a.load)?.value ?? 0) - (levelOf(b.load)?.value ?? 0));
}

/** The `count` stages that completed the most samples. */
export function largest(stages: StageFigures[], count: number): StageFigures[] {
  const kept = new Set(stages.toSorted((a, b) => b.samples.completed - a.samples.completed).slice(0, count));
  return stages.filter((stage) => kept.has(stage));
}
