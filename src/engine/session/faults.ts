import type { SampleError } from '../protocol/attempt.js';
import type { Warning } from '../protocol/report.js';
import type { WorkerListener } from '../workers/worker.js';
import { failure } from './abort-reason.js';
import type { InFlightParts, InFlightSamples, SampleResult } from './in-flight-samples.js';
import type { SessionState } from './session-state.js';

interface FaultSession {
  readonly parts: InFlightParts;
  readonly inFlight: InFlightSamples;
  readonly phase: SessionState['phase'];
  /** Whether a sample has completed with the current workers and workload. */
  readonly hasWorked: boolean;
  giveUp(cause: string): void;
  warn(warning: Warning): void;
  advance(): void;
}

/** Returns what a session does when a worker changes or dies. */
export function workerListener(session: FaultSession): WorkerListener {
  const { target, plan } = session.parts;
  const { noun } = target.capabilities;
  return {
    changed: () => queueMicrotask(() => session.advance()),
    crashing: (worker, policy) => {
      const how = policy === 'always' ? `was restarted because another ${noun} timed out` : 'died while serving it';
      session.inFlight.abort(worker, failure('worker_died', `${worker.id} ${how}`));
    },
    crashed: ({ message }, { staysDown, wasEverReady, lostHost }) => {
      // The loss of a node is reported once, and not for each of its workers.
      if (session.phase === 'ending' || session.phase === 'reconfiguring' || lostHost) return;
      // A configuration that has lost a worker is no longer the one to be measured.
      if (staysDown && (!wasEverReady || plan.grid)) session.giveUp(message);
      else session.warn({ code: 'worker_died', message });
    },
    warn: (warning) => session.warn(warning),
  };
}

/** Acts on a failure that concerns more than its own sample. */
export function sampleFailed(
  session: FaultSession,
  error: SampleError,
  { sample, worker, endpoint }: SampleResult,
): void {
  const { target } = session.parts;
  const { noun, uninterruptible } = target.capabilities;
  if (sample.sample < 0)
    session.warn({ code: 'warmup_failed', message: `Warm-up ${noun}s failed with ${error.kind}.` });
  if (uninterruptible && ['timeout', 'drain_timeout'].includes(error.kind) && endpoint === worker.endpoint) {
    const summary = `Worker ${worker.id} was restarted, since it cannot be told to drop a ${noun} that has timed out.`;
    worker.instance?.fail({ note: `a ${noun} timed out`, summary }, 'always');
  }
  const advice = session.hasWorked ? null : target.diagnose?.(error, endpoint);
  if (advice && session.phase !== 'ending') session.giveUp(advice);
}
