import type { Fault } from './worker-instance.js';

/** Where a worker is in its life. Pauses and holds are kept separately, since they can last through a restart. */
export type WorkerState =
  | { phase: 'new' }
  /** `recovering` is true if a fault ended its previous start. A draining worker ends once its samples have. */
  | { phase: 'starting'; draining: boolean; recovering: boolean }
  | { phase: 'ready'; draining: boolean }
  /** Its processes are being ended. `crashed` is false once the user has asked for that. */
  | { phase: 'ending'; crashed: boolean; restart: boolean }
  | { phase: 'down'; fault: Fault | null };

export type WorkerEvent =
  | { type: 'start' | 'ready' | 'drain' | 'stop-draining' | 'end' }
  | { type: 'crash'; restart: boolean }
  /** Its last process has gone. */
  | { type: 'exited'; fault: Fault | null };

/** Every change of a worker's state. An event that does not apply to a state leaves it as it is. */
export function nextWorkerState(state: WorkerState, event: WorkerEvent): WorkerState {
  switch (state.phase) {
    case 'new':
    case 'down':
      if (event.type === 'start')
        return { phase: 'starting', draining: false, recovering: state.phase === 'down' && state.fault !== null };
      return event.type === 'end' ? { phase: 'down', fault: null } : state;
    case 'starting':
    case 'ready':
      if (event.type === 'ready') return { phase: 'ready', draining: state.draining };
      if (event.type === 'drain' || event.type === 'stop-draining')
        return { ...state, draining: event.type === 'drain' };
      if (event.type === 'crash')
        return { phase: 'ending', crashed: !state.draining, restart: event.restart && !state.draining };
      return event.type === 'end' ? { phase: 'ending', crashed: false, restart: false } : state;
    case 'ending':
      if (event.type === 'start') return { ...state, restart: true };
      if (event.type === 'exited') return { phase: 'down', fault: state.crashed ? event.fault : null };
      // A drain calls off a restart, but must not hide a crash that has none.
      return event.type === 'end' || (event.type === 'drain' && state.restart)
        ? { ...state, crashed: false, restart: false }
        : state;
  }
}

/** Whether the worker is up or on its way up. */
export function isDesiredUp(state: WorkerState): boolean {
  return state.phase === 'ending' ? state.restart : state.phase !== 'down';
}

/** Whether the worker went down by itself and is on its way back. */
export function isRecovering(state: WorkerState): boolean {
  return state.phase === 'ending' ? state.crashed && state.restart : state.phase === 'starting' && state.recovering;
}
