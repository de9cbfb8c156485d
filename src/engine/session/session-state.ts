import type { Outcome } from '../protocol/report.js';

export interface Conclusion {
  outcome: Outcome;
  failure: string | null;
}

type ActiveState =
  /** The load waits for all the workers, so that the first to be ready does not get all the requests. */
  | { phase: 'starting' }
  /** The dataset is made ready for the model that the workers serve. */
  | { phase: 'preparing' }
  | { phase: 'running' }
  /** After `preparing`, and after every worker was taken down, the load waits for all that are starting. */
  | { phase: 'awaitingWorkers' }
  /** A grid is between two configurations. The workers of the last one may still be ending. */
  | { phase: 'reconfiguring' };

export type SessionState =
  | ActiveState
  /** The user has asked it to end once the samples in flight have. A `resume` undoes that. */
  | { phase: 'stopping'; resumesAs: ActiveState }
  | { phase: 'ending'; conclusion: Conclusion; loadStarted: boolean };

export type SessionTransition =
  | { type: 'workers-ready' | 'workers-gone' | 'prepared' | 'config-over' | 'configured' | 'stop' | 'resume' }
  | { type: 'conclude'; conclusion: Conclusion };

const ACTIVE_TRANSITIONS: Record<
  ActiveState['phase'],
  Partial<Record<SessionTransition['type'], ActiveState['phase']>>
> = {
  starting: { 'workers-ready': 'preparing' },
  preparing: { prepared: 'awaitingWorkers' },
  running: { 'workers-gone': 'awaitingWorkers' },
  awaitingWorkers: { 'workers-ready': 'running' },
  reconfiguring: { configured: 'starting' },
};

/** Every change of a session's state. The first conclusion stands, and a transition that does not apply changes nothing. */
export function nextSessionState(state: SessionState, transition: SessionTransition): SessionState {
  if (state.phase === 'ending') return state;
  if (transition.type === 'conclude')
    return { phase: 'ending', conclusion: transition.conclusion, loadStarted: hasLoadStarted(state) };
  const before = state.phase === 'stopping' ? state.resumesAs : state;
  const phase = transition.type === 'config-over' ? 'reconfiguring' : ACTIVE_TRANSITIONS[before.phase][transition.type];
  const active = phase === undefined ? before : { phase };
  const stopping = transition.type === 'stop' || (state.phase === 'stopping' && transition.type !== 'resume');
  return stopping ? { phase: 'stopping', resumesAs: active } : active;
}

export function hasLoadStarted(state: SessionState): boolean {
  if (state.phase === 'ending') return state.loadStarted;
  const phase = activePhase(state);
  return phase === 'running' || phase === 'awaitingWorkers';
}

/** Returns the phase, or for a session that is stopping, the one that a `resume` would return to. */
export function activePhase(state: SessionState): SessionState['phase'] {
  return (state.phase === 'stopping' ? state.resumesAs : state).phase;
}
