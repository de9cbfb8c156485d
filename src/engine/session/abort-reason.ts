import type { SampleError } from '../protocol/attempt.js';
import { JOB_ENDINGS } from '../protocol/jobs.js';

/** Why the session ends a sample before its reply does. */
export interface AbortReason {
  status: 'failed' | 'cancelled';
  error: SampleError;
}

export const BY_USER = cancellation('killed', 'cancelled by the user');
export const REQUEUED = cancellation(JOB_ENDINGS.requeued, 'ended by the user, to be run again');

export function failure(kind: string, message: string): AbortReason {
  return { status: 'failed', error: { kind, message } };
}

export function cancellation(kind: string, message: string): AbortReason {
  return { status: 'cancelled', error: { kind, message } };
}
