import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { Control } from '../../engine/protocol/control.js';
import type { SampleList, SampleRow } from '../../engine/protocol/inspect.js';
import type { Report } from '../../engine/protocol/report.js';
import type { Snapshot, WorkerView } from '../../engine/protocol/snapshot.js';
import { INITIAL_LOG, type LogData, type LogState } from '../logs/state.js';
import type { WantedLoad } from './load-debouncer.js';
import type { Answers } from './query-cache.js';

/** A pane's number is its position in this list. */
export const PANE_NAMES = ['queue', 'gpus', 'workers', 'log', 'charts', 'warnings', 'stages'] as const;
export type PaneName = (typeof PANE_NAMES)[number];

export interface Size {
  columns: number;
  rows: number;
}

export interface DashboardOptions {
  readOnly: boolean;
  /** Leaving ends the session, as in the demo. */
  quitCancels: boolean;
  /** The only pane to show, as for a tmux split. */
  pane: PaneName | null;
  /** The session had ended before the dashboard opened, so it stays until the user leaves. */
  browse: boolean;
}

/** A question with a `step` holds only while that step of the sweep or search lasts. */
export type Question = { kind: 'confirm'; text: string; control: Control; step?: number } | { kind: 'leave' };

export interface Notice {
  tone: 'pending' | 'done' | 'refused' | 'failed';
  text: string;
}

/** The selection stores the sample itself, because its position changes as the list moves. */
export interface SampleChoice {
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
  firstChart: number;
  /** The moment that the charts are read at; `null` for now. */
  cursorS: number | null;
  warningRow: number;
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
  firstChart: 0,
  cursorS: null,
  warningRow: 0,
  stageRow: null,
  log: INITIAL_LOG,
  detailRow: null,
  helpRow: null,
  question: null,
};

export function initialUi({ pane, browse }: DashboardOptions): UiState {
  return { ...INITIAL_UI, focus: pane ?? INITIAL_UI.focus, list: browse ? 'ended' : INITIAL_UI.list };
}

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
  silence: { seconds: number; cause: string | null } | null;
  answers: Answers;
  /** The final figures of a session that is browsed, if it has any. */
  report: Report | null;
  log: LogData;
  notice: Notice | null;
  /** The load that `+` and `-` have chosen, until the snapshot shows it. */
  wantedLoad: WantedLoad | null;
}

export type LoadedView = View & { snapshot: Snapshot };

export function isLoaded(view: View): view is LoadedView {
  return view.snapshot !== null;
}

/** Returns what the screen calls one of the session's samples. */
export function sampleNoun({ snapshot }: Pick<View, 'snapshot'>): string {
  return snapshot === null ? 'request' : CAPABILITIES[snapshot.target].noun;
}

export function selectedWorker({ snapshot, ui }: Pick<View, 'snapshot' | 'ui'>): WorkerView | undefined {
  return snapshot?.workers[ui.selected];
}
