import type { Control } from '../../engine/protocol/control.js';
import { pluralize } from '../../engine/util/format.js';
import { selectedSample } from '../state/sample-list.js';
import type { StateChange } from '../state/store.js';
import { selectedWorker, type View } from '../state/view.js';

const NO_SAMPLE = 'No sample is selected. Press 1, then ↓.';

type SharedVerb = 'pause' | 'resume' | 'hold' | 'stop';

export function orderWorker(view: View, verb: SharedVerb | 'kill'): StateChange {
  const refusal = whyNoControl(view);
  const worker = selectedWorker(view);
  if (refusal !== null || worker === undefined) return { refusal: refusal ?? 'There is no worker yet.' };
  const { id, state, in_flight } = worker;
  if (state === 'down' && verb !== 'resume') return { refusal: `${id} is down. Press r to bring it back.` };
  const control: Control = { verb, worker: id };
  if (verb === 'kill') return confirm(`Kill ${id}${losing(in_flight)}?`, control);
  if (verb === 'stop') return confirm(`Stop ${id} once its samples in flight finish?`, control);
  return { order: control };
}

export function orderSession(view: View, verb: SharedVerb | 'cancel'): StateChange {
  const refusal = whyNoControl(view);
  if (refusal !== null) return { refusal };
  if (verb === 'cancel')
    return confirm(`Cancel the session${losing(view.snapshot?.samples.in_flight ?? 0)}?`, { verb });
  if (verb === 'stop') return confirm('Stop the session once the samples in flight finish?', { verb });
  return { order: { verb } };
}

export function cancelSample(view: View): StateChange {
  const refusal = whyNoControl(view);
  const row = selectedSample(view);
  if (refusal !== null || row === undefined) return { refusal: refusal ?? NO_SAMPLE };
  if (row.status === 'dropped') return { refusal: `Sample ${row.id} will be cancelled when its turn comes.` };
  if (row.status !== 'queued' && row.status !== 'in-flight') return { refusal: `Sample ${row.id} has ended already.` };
  const where = row.status === 'in-flight' ? `, in flight on ${row.worker}` : '';
  return confirm(`Cancel sample ${row.id}${where}?`, { verb: 'cancel-sample', sample: row.id });
}

export function retrySample(view: View): StateChange {
  const refusal = whyNoControl(view);
  const row = selectedSample(view);
  if (refusal !== null || row === undefined) return { refusal: refusal ?? NO_SAMPLE };
  if (['failed', 'cancelled', 'dropped'].includes(row.status))
    return { order: { verb: 'retry-sample', sample: row.id } };
  return { refusal: `Only a failed or cancelled sample can run again, and sample ${row.id} is neither.` };
}

export function quit({ options }: View): StateChange {
  return options.quitCancels && !options.browse
    ? { order: { verb: 'cancel' }, ui: { question: null } }
    : { detach: true };
}

export function whyNoControl({ options, snapshot }: View): string | null {
  if (options.browse)
    return `This session has ended. To run what is left: benchtop continue ${snapshot?.session ?? ''}`;
  if (options.readOnly) return 'This dashboard is read-only. To steer, attach without --read-only.';
  if (snapshot?.state === 'elsewhere') return `This session runs on ${snapshot.host}. To steer, attach there.`;
  return null;
}

function confirm(text: string, control: Control): StateChange {
  return { ui: { question: { kind: 'confirm', text, control } } };
}

function losing(inFlight: number): string {
  return inFlight === 0 ? '' : `, losing ${pluralize(inFlight, 'sample')} in flight`;
}
