import { gpuIdOf } from '../../engine/protocol/gpu-id.js';
import type { WorkerView } from '../../engine/protocol/snapshot.js';
import { pluralize } from '../../engine/util/format.js';
import { capitalized } from '../../engine/util/text.js';
import { layoutOf } from '../layout/layout.js';
import { type Cursor, cursorOf } from '../state/cursor.js';
import { placeOf } from '../state/layout.js';
import { confirm, whyNoControl, workUnderWay } from '../state/questions.js';
import { type Change, runsJobs, sampleNoun, type View } from '../state/view.js';
import { endJob, requeueJob } from './job-controls.js';

type SharedVerb = 'pause' | 'resume' | 'hold' | 'stop';
export type WorkerVerb = SharedVerb | 'kill';

/** Controls the worker at the cursor: the selected one, or the one that has the selected sample or GPU. */
export function controlWorker(view: View, verb: WorkerVerb): Change {
  const refusal = whyNoControl(view);
  if (refusal !== null) return { refusal };
  const cursor = cursorOf(view);
  if (verb === 'kill' && cursor.on === 'job') return endJob(view);
  if (cursor.worker === undefined) return { refusal: whyNoWorker(view, cursor) };
  const { id, state, in_flight } = cursor.worker;
  if (state === 'down' && verb !== 'resume') return { refusal: `${id} is down. Press r to bring it back.` };
  const change: Change = { control: { verb, worker: id } };
  const name =
    cursor.on === 'worker' ? id : `${id} (${cursor.on === 'gpu' ? 'on' : 'running'} ${nameOf(view, cursor)})`;
  const job = verb === 'kill' ? onlyJobOf(view, cursor.worker) : undefined;
  // By the time of the answer, the worker may have gone on to its next job.
  if (job !== undefined)
    return confirm(`Kill job ${job}, running on ${name}?`, { control: { verb: 'cancel-sample', sample: job } });
  if (verb === 'kill') return confirm(`Kill ${name}${losing(view, in_flight)}?`, change);
  if (verb === 'stop') return confirm(`Stop ${name} once its ${workUnderWay(view)} finish?`, change);
  return change;
}

/** Returns the footer's suffix that names a key's target, such as " w1". It is empty if the workers are visible and have the focus. */
export function subjectOf(view: View, verb: WorkerVerb): string {
  const cursor = cursorOf(view);
  if (verb === 'kill' && cursor.on === 'job') return ` ${nameOf(view, cursor)}`;
  const job = verb === 'kill' && cursor.worker ? onlyJobOf(view, cursor.worker) : undefined;
  if (job !== undefined) return ` job ${job}`;
  const inSight = view.ui.helpRow === null && (placeOf(layoutOf(view), 'workers')?.rows ?? 0) > 0;
  return cursor.on === 'worker' && inSight && view.ui.focus === 'workers' ? '' : ` ${cursor.worker?.id}`;
}

export function controlSession(view: View, verb: SharedVerb | 'cancel'): Change {
  const refusal = whyNoControl(view);
  if (refusal !== null) return { refusal };
  const change: Change = { control: { verb } };
  if (verb === 'cancel')
    return confirm(`Cancel the session${losing(view, view.snapshot?.samples.in_flight ?? 0)}?`, change);
  if (verb === 'stop') return confirm(`Stop the session once the ${workUnderWay(view)} finish?`, change);
  return change;
}

export function cancelSample(view: View): Change {
  if (runsJobs(view)) return endJob(view);
  const refusal = whyNoControl(view);
  const cursor = cursorOf(view);
  if (refusal !== null || cursor.on !== 'sample') return { refusal: refusal ?? noSelection(view) };
  const { id, status, worker } = cursor.sample;
  const name = nameOf(view, cursor);
  if (status === 'dropped') return { refusal: `${capitalized(name)} will be cancelled when its turn comes.` };
  if (status !== 'queued' && status !== 'in-flight') return { refusal: `${capitalized(name)} has already ended.` };
  const question = status === 'queued' ? `Cancel ${name}, which is queued?` : `Cancel ${name}, running on ${worker}?`;
  return confirm(question, { control: { verb: 'cancel-sample', sample: id } }, { sample: cursor.sample });
}

export function retrySample(view: View): Change {
  if (runsJobs(view)) return requeueJob(view);
  const refusal = whyNoControl(view);
  const cursor = cursorOf(view);
  if (refusal !== null || cursor.on !== 'sample') return { refusal: refusal ?? noSelection(view) };
  const { id, status } = cursor.sample;
  if (['failed', 'cancelled', 'dropped'].includes(status)) return { control: { verb: 'retry-sample', sample: id } };
  return {
    refusal: `Only a failed or cancelled ${sampleNoun(view)} can run again, and ${nameOf(view, cursor)} is neither.`,
  };
}

export function quit({ options }: View): Change {
  return options.quitCancels && !options.browse
    ? { control: { verb: 'cancel' }, ui: { question: null } }
    : { detach: true };
}

function onlyJobOf(view: View, { id, in_flight }: WorkerView): number | undefined {
  if (!runsJobs(view) || in_flight !== 1) return undefined;
  return view.snapshot?.oldest.find(({ worker }) => worker === id)?.id;
}

function nameOf(view: View, cursor: Cursor): string {
  if (cursor.on === 'job') return `job ${cursor.job.id}`;
  if (cursor.on === 'sample') return `${sampleNoun(view)} ${cursor.sample.id}`;
  return cursor.on === 'gpu' ? `GPU ${gpuIdOf(cursor.gpu)}` : (cursor.worker?.id ?? '');
}

function whyNoWorker(view: View, cursor: Cursor): string {
  if (cursor.on === 'worker') return 'There is no worker yet.';
  const cause =
    cursor.on === 'gpu'
      ? `No worker uses ${nameOf(view, cursor)}`
      : `${capitalized(nameOf(view, cursor))} is not running`;
  return `${cause}. Press 3 to select a worker.`;
}

function noSelection(view: View): string {
  return `No ${sampleNoun(view)} is selected. Press 1, then ↓.`;
}

function losing(view: View, inFlight: number): string {
  if (inFlight === 0) return '';
  return `, losing ${runsJobs(view) ? pluralize(inFlight, 'running job') : `${pluralize(inFlight, sampleNoun(view))} in flight`}`;
}
