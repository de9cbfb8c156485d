import type { Control } from '../../engine/protocol/control.js';
import type { ProcessAction, ProcessDetail } from '../../engine/protocol/processes.js';
import type { Size } from '../text/size.js';
import type { MachineView } from './machine.js';
import type { Notice, Prompt } from './prompt.js';
import type { ProcessOrder } from './top-processes.js';

/** What `top` does to a process. Nothing is done unless the process with this start time still runs. */
export interface TopRequest {
  action: ProcessAction;
  process: Pick<ProcessDetail, 'pid' | 'start_ticks'>;
  /** The node on which the process runs. Without one, it runs on this machine. */
  host?: string;
  /** For a session's worker, this control is sent in place of a signal. */
  session?: { folder: string; control: Control };
}

/** The state that key presses change. */
export interface TopUi {
  /** The item at the cursor, and its place in case it goes. Until a key moves it, the cursor is on the first. */
  selection: { key: string; index: number } | null;
  order: ProcessOrder;
  filter: string;
  /** While the filter is being typed, every key is text. */
  typing: boolean;
  onlyOwn: boolean;
  /** What covers the lists, and its first visible row. */
  overlay: { kind: 'help' | 'details'; top: number } | null;
  question: Prompt<TopChange> | null;
}

/** Says how `top` was left: for good, or to attach to the session in a folder. */
export type TopExit = 'quit' | { attach: string };

/** The effects of one key press. */
export interface TopChange {
  ui?: Partial<TopUi>;
  request?: TopRequest;
  /** Why the key cannot act. */
  refusal?: string;
  exit?: TopExit;
}

/** Everything that a frame of `top`, and the meaning of a key, depend on. */
export interface TopView {
  size: Size;
  ascii: boolean;
  machine: MachineView;
  /** The history that the charts show. It is renewed every few seconds, since drawing it again costs traffic. */
  charted: { history: MachineView['history']; readings: number };
  ui: TopUi;
  notice: Notice | null;
  requests: TopRequest[];
  /** The height of the open help or details. */
  scrollRows: number;
  exit: TopExit | null;
}

export type TopPaneName = 'nodes' | 'sessions' | 'gpus' | 'history' | 'processes';

/** The rows of each pane that has a place, without its border. */
export interface TopLayout {
  bodyRows: number;
  statusRows: number;
  panes: Map<TopPaneName, number>;
}

export const INITIAL_TOP_UI: TopUi = {
  selection: null,
  order: { by: 'GPU', reversed: false },
  filter: '',
  typing: false,
  onlyOwn: false,
  overlay: null,
  question: null,
};

export function initialTopView(machine: MachineView, size: Size, ascii: boolean, ui: TopUi = INITIAL_TOP_UI): TopView {
  const charted = { history: machine.history, readings: 0 };
  return { size, ascii, machine, charted, ui, notice: null, requests: [], scrollRows: 0, exit: null };
}
