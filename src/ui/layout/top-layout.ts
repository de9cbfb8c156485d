import { gpusHeight } from '../components/common/gpu-table.js';
import { statusRows } from '../components/common/prompt.js';
import { historyHeight } from '../components/top/history.js';
import { nodesHeight } from '../components/top/nodes.js';
import { processesHeight } from '../components/top/processes.js';
import type { Height } from '../state/pane.js';
import type { TopLayout, TopPaneName, TopView } from '../state/top.js';
import { allocateRows } from './allocate-rows.js';

const PREFERRED_SESSIONS = 3;

/** Divides the screen of `top`. The processes take the rows that are left, and give way to a notice. */
export function topLayoutOf(view: TopView): TopLayout {
  const { size, machine, notice, ui, ascii } = view;
  const rows = size.rows - 1;
  const wanted = statusRows({ notices: notice ? [notice] : [], prompt: ui.question, columns: size.columns, ascii });
  const status = Math.min(rows, wanted);
  const bodyRows = Math.max(0, rows - status - 1);
  const sessions = machine.sessions.length;
  const heights = new Map<TopPaneName, Height>([
    ['gpus', gpusHeight(machine, size.columns, true)],
    ['nodes', nodesHeight(view)],
    ['processes', processesHeight(view)],
    ['sessions', { min: Math.min(1, sessions), preferred: Math.min(sessions, PREFERRED_SESSIONS), max: sessions }],
    ['history', historyHeight(view)],
  ]);
  const panes = allocateRows(rows - 2, heights);
  const used = [...panes.values()].reduce((sum, height) => sum + height + 1, 0);
  const processes = (panes.get('processes') ?? -Infinity) + bodyRows - used;
  if (processes > 0) return { bodyRows, statusRows: status, panes: panes.set('processes', processes) };
  return { bodyRows, statusRows: status, panes: used > bodyRows ? allocateRows(bodyRows, heights) : panes };
}
