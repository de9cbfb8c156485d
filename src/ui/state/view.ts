import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { Control } from '../../engine/protocol/control.js';
import type { JobSort, SampleList, SampleRow } from '../../engine/protocol/inspect.js';
import type { Job } from '../../engine/protocol/jobs.js';
import type { LoadKnob } from '../../engine/protocol/load.js';
import type { Report } from '../../engine/protocol/report.js';
import type { Snapshot, WorkerView } from '../../engine/protocol/snapshot.js';
import { INITIAL_LOG, type LogData, type LogState, NO_LOG } from '../logs/state.js';
import type { Size } from '../text/size.js';
import type { Notice } from './prompt.js';
import type { Answers } from './queries.js';

/** A pane's number is its position in this list. */
export const PANE_NAMES = [
  'queue',
  'gpus',
  'workers',
  'log',
  'charts',
  'warnings',
  'stages',
  'groups',
  'configs',
] as const;
export type PaneName = (typeof PANE_NAMES)[number];

export interface DashboardOptions {
  readOnly: boolean;
  /** Leaving ends the session, as in the demo. */
  quitCancels: boolean;
  /** The only pane to show, as for a tmux split. */
  pane: PaneName | null;
  /** The session had ended before the dashboard opened, so it stays until the user leaves. */
  browse: boolean;
}

/** The effects of one key press. */
export interface Change {
  ui?: Partial<UiState>;
  control?: Control;
  /** The control is dropped if the step with this `stepKey` has ended. */
  step?: string;
  /** The load is sent once the key presses stop. */
  load?: WantedLoad;
  /** Why the key cannot act. */
  refusal?: string;
  detach?: true;
}

/** A question about a `sample` or a `job` holds only while that keeps its status and its attempt. */
export type Question =
  { kind: 'confirm'; text: string; change: Change; sample?: SampleRow; job?: Job } | { kind: 'leave' };

/** A control that the engine has not answered yet. */
export interface PendingControl extends Pick<Change, 'step' | 'load'> {
  control: Control;
}

/** A load that the keys have chosen. */
export interface WantedLoad {
  knob: LoadKnob;
  value: number;
  /** The step of the sweep that it is meant for. */
  step: string | undefined;
}

/** The selection stores the sample itself, because its position changes as the list moves. */
interface SampleChoice {
  row: SampleRow;
  /** The sample's position in the whole list when it was selected. */
  place: number;
  /** The start of the page that holds the sample. */
  offset: number;
}

/** The state that key presses change. */
export interface UiState {
  focus: PaneName;
  zoomed: boolean;
  /** The selected worker's place in the snapshot. */
  selected: number;
  /** The selected GPU's position in the snapshot. */
  gpu: number;
  list: SampleList;
  sample: SampleChoice | null;
  /** The selected job as it was when it was chosen. `selectedJob` has it as it is now. */
  job: Job | null;
  /** `null` is the order in which the jobs run. */
  jobSort: JobSort | null;
  firstChart: number;
  /** The moment that the charts are read at; `null` for now. */
  cursorS: number | null;
  warningRow: number;
  groupRow: number;
  configRow: number;
  /** The first stage in the table; `null` to keep the last in sight. */
  stageRow: number | null;
  log: LogState;
  /** The first row that is shown of the details of the focused pane's selection; `null` while they are closed. */
  detailRow: number | null;
  /** The first visible row of the help; `null` while it is closed. */
  helpRow: number | null;
  question: Question | null;
}

export const INITIAL_UI: UiState = {
  focus: 'workers',
  zoomed: false,
  selected: 0,
  gpu: 0,
  list: 'in-flight',
  sample: null,
  job: null,
  jobSort: null,
  firstChart: 0,
  cursorS: null,
  warningRow: 0,
  groupRow: 0,
  configRow: 0,
  stageRow: null,
  log: INITIAL_LOG,
  detailRow: null,
  helpRow: null,
  question: null,
};

/** Everything that a frame, and the meaning of a key, depend on. */
export interface View {
  options: DashboardOptions;
  size: Size;
  /** The terminal shows only ASCII, so the arrow keys go by their names. */
  ascii: boolean;
  ui: UiState;
  /** `null` until the engine first answers. */
  snapshot: Snapshot | null;
  /** Set once the engine has not answered for a while. */
  unresponsive: { seconds: number; cause: string | null } | null;
  answers: Answers;
  /** The final figures of a session that is browsed, if it has any. */
  report: Report | null;
  log: LogData;
  /** The result of the latest key or control, for a few seconds. */
  notice: Notice | null;
  controls: PendingControl[];
  /** The height of the open help or details. */
  scrollRows: number;
  /** The user has asked to leave. A load that was shown as chosen is sent first. */
  leaving: 'after-load' | 'now' | null;
  /** The load that `+` and `-` have chosen, until the snapshot shows it. */
  wantedLoad: WantedLoad | null;
}

export function initialView(options: DashboardOptions, size: Size, ascii: boolean): View {
  const ui: UiState = {
    ...INITIAL_UI,
    focus: options.pane ?? INITIAL_UI.focus,
    list: options.browse ? 'ended' : INITIAL_UI.list,
  };
  const fromEngine = { snapshot: null, unresponsive: null, answers: {}, report: null, log: NO_LOG };
  return {
    options,
    size,
    ascii,
    ui,
    ...fromEngine,
    notice: null,
    controls: [],
    scrollRows: 0,
    leaving: null,
    wantedLoad: null,
  };
}

export type LoadedView = View & { snapshot: Snapshot };

export function isLoaded(view: View): view is LoadedView {
  return view.snapshot !== null;
}

/** Returns what the screen calls one of the session's samples. */
export function sampleNoun({ snapshot }: Pick<View, 'snapshot'>): string {
  return snapshot === null ? 'request' : CAPABILITIES[snapshot.target].noun;
}

export function runsJobs({ snapshot }: Pick<View, 'snapshot'>): boolean {
  return snapshot !== null && CAPABILITIES[snapshot.target].processPerSample;
}

/** Returns the pane that has the focus at the start, and after Esc. */
export function homePane(view: View): PaneName {
  return view.options.pane ?? (runsJobs(view) ? 'queue' : INITIAL_UI.focus);
}

/** Returns words such as "concurrency 16" or "rate 1.5/s". */
export function describeLevel({ knob, value }: Omit<WantedLoad, 'step'>): string {
  return `${knob} ${value}${knob === 'rate' ? '/s' : ''}`;
}

/** Returns the worker whose log is shown. */
export function selectedWorker({ snapshot, ui }: Pick<View, 'snapshot' | 'ui'>): WorkerView | undefined {
  return snapshot?.workers[ui.selected];
}
