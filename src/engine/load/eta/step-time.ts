/* How long a step takes if its pace is known. The step under way and the later ones share these formulas. */

/** What the length flags still ask for. */
export interface Work {
  samples: number;
  minMs: number;
  maxMs: number;
}

interface OpenLoop {
  /** The time until the last of the work's samples is due. */
  lastDueMs: number;
  arrivalsPerMs: number;
  /** The time between two ends while the target is saturated. It is 0 if the target keeps up with any rate. */
  serviceMs: number;
  /** The latency of the last samples if there is no backlog. */
  latencyMs: number;
  inFlight: number;
  cap: number | null;
  timeoutMs: number | null;
}

/** Returns how long issuing goes on, if the work's samples take `samplesMs` to issue. */
export function issuingMs({ minMs, maxMs }: Work, samplesMs: number): number {
  return Math.min(maxMs, Math.max(minMs, samplesMs));
}

/** Samples arrive on their own schedule. What the target has not served when issuing ends must then drain. */
export function openLoopMs(work: Work, loop: OpenLoop): number {
  const { lastDueMs, arrivalsPerMs, serviceMs, latencyMs, inFlight, timeoutMs } = loop;
  const cap = loop.cap ?? Number.MAX_SAFE_INTEGER;
  const samplesMs = Math.max(lastDueMs, (work.samples + inFlight - cap) * serviceMs);
  const issueMs = issuingMs(work, samplesMs);
  const issued = issueMs === samplesMs ? work.samples : arrivalsPerMs * issueMs;
  const backlogMs = Math.min(cap * serviceMs, (inFlight + issued) * serviceMs - issueMs);
  return issueMs + Math.max(latencyMs, Math.min(backlogMs, timeoutMs ?? backlogMs));
}

/** Each of `slots` slots runs one sample after another, from the start of a step. */
export function closedLoopMs(work: Work, slots: number, latencyMs: number): number {
  return issuingMs(work, Math.max(0, Math.ceil(work.samples / slots) - 1) * latencyMs) + latencyMs;
}
