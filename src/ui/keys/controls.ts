import type { Control } from '../../engine/protocol/control.js';
import { pluralize } from '../../engine/util/format.js';
import { capitalized } from '../../engine/util/text.js';
import { selectedSample } from '../state/sample-list.js';
import type { StateChange } from '../state/store.js';
import { sampleNoun, selectedWorker, type View } from '../state/view.js';

type SharedVerb = 'pause' | 'resume' | 'hold' | 'stop';

export function controlWorker(view: View, verb: SharedVerb | 'kill'): StateChange {
  const refusal = whyNoControl(view);
  const worker = selectedWorker(view);
  if (refusal !== null || worker === undefined) return { refusal: refusal ?? 'There is no worker yet.' };
  const { id, state, in_flight } = worker;
  if (state === 'down' && verb !== 'resume') return { refusal: `${id} is down. Press r to bring it back.` };
  const control: Control = { verb, worker: id };
  if (verb === 'kill') return confirm(`Kill ${id}${losing(view, in_flight)}?`, control);
  if (verb === 'stop') return confirm(`Stop ${id} once its ${sampleNoun(view)}s in flight finish?`, control);
  return { control };
}

export function controlSession(view: View, verb: SharedVerb | 'cancel'): StateChange {
  const refusal = whyNoControl(view);
  if (refusal !== null) return { refusal };
  if (verb === 'cancel')
    return confirm(`Cancel the session${losing(view, view.snapshot?.samples.in_flight ?? 0)}?`, { verb });
  if (verb === 'stop') return confirm(`Stop the session once the ${sampleNoun(view)}s in flight finish?`, { verb });
  return { control: { verb } };
}

export function cancelSample(view: View): StateChange {
  const refusal = whyNoControl(view);
  const row = selectedSample(view);
  if (refusal !== null || row === undefined) return { refusal: refusal ?? noSelection(view) };
  const name = `${sampleNoun(view)} ${row.id}`;
  if (row.status === 'dropped') return { refusal: `${capitalized(name)} will be cancelled when its turn comes.` };
  if (row.status !== 'queued' && row.status !== 'in-flight')
    return { refusal: `${capitalized(name)} has already ended.` };
  const where = row.status === 'in-flight' ? `, in flight on ${row.worker}` : '';
  return confirm(`Cancel ${name}${where}?`, { verb: 'cancel-sample', sample: row.id });
}

export function retrySample(view: View): StateChange {
  const refusal = whyNoControl(view);
  const row = selectedSample(view);
  if (refusal !== null || row === undefined) return { refusal: refusal ?? noSelection(view) };
  if (['failed', 'cancelled', 'dropped'].includes(row.status))
    return { control: { verb: 'retry-sample', sample: row.id } };
  const noun = sampleNoun(view);
  return { refusal: `Only a failed or cancelled ${noun} can run again, and ${noun} ${row.id} is neither.` };
}

export function quit({ options }: View): StateChange {
  return options.quitCancels && !options.browse
    ? { control: { verb: 'cancel' }, ui: { question: null } }
    : { detach: true };
}

export function whyNoControl({ options, snapshot }: View): string | null {
  if (options.browse)
    return `This session has ended. To run what is left: benchtop continue ${snapshot?.session ?? ''}`;
  if (options.readOnly) return 'This dashboard is read-only. To control the session, attach without --read-only.';
  if (snapshot?.state === 'elsewhere')
    return `This session runs on ${snapshot.host}. To control the session, attach there.`;
  return null;
}

function noSelection(view: View): string {
  return `No ${sampleNoun(view)} is selected. Press 1, then ↓.`;
}

function confirm(text: string, control: Control): StateChange {
  return { ui: { question: { kind: 'confirm', text, control } } };
}

function losing(view: View, inFlight: number): string {
  return inFlight === 0 ? '' : `, losing ${pluralize(inFlight, sampleNoun(view))} in flight`;
}
