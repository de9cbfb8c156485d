import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { formatInteger } from '../../engine/util/format.js';

/** Names the stage by its number in the report, with the steps that follow it: "stage 2, 1 to go". A grid names its configuration. */
export function describeStage({ stages, step, state, grid }: Snapshot): string | null {
  if (grid)
    return `config ${grid.config}${hasEnded(state) ? '' : `, ${grid.to_go === 0 ? 'last' : `${grid.to_go} to go`}`}`;
  const number = stages.at(-1)?.stage;
  if (number === undefined || (step === null && number === 0)) return null;
  if (step === null || hasEnded(state)) return `stage ${number}`;
  const left = Math.max(0, step.of - step.number);
  if (step.searching) return `stage ${number}, ${left === 0 ? 'maybe last' : `~${left} to go`}`;
  return `stage ${number}, ${left === 0 ? 'last' : `${left} to go`}`;
}

/** Says how many requests wait in the servers' own queues, if any are known to. */
export function describeWaiting({ workers, state }: Snapshot): string | null {
  const waiting = hasEnded(state) ? 0 : workers.reduce((sum, { server }) => sum + (server?.waiting ?? 0), 0);
  return waiting > 0 ? `${formatInteger(waiting)} waiting in the server${workers.length > 1 ? 's' : ''}` : null;
}
