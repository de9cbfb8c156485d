import type { TargetPlan } from '../protocol/plan.js';
import type { TargetNeeds } from '../workers/launch-spec.js';

/** Returns what a kind of target needs of the workers that serve it. */
export function workerNeeds(target: TargetPlan): TargetNeeds {
  if (target.kind === 'openai') return { urls: target.urls.length > 0 ? target.urls : ['http://127.0.0.1:{port}'] };
  return target.kind === 'torchserve' ? { readyLine: 'Torch worker started.', pythonPath: target.folder } : {};
}
