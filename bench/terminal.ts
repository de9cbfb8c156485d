import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { startTmux, type Tmux } from '../test/support/tmux.js';
import type { Meter } from './meter.js';
import type { Rig } from './rig.js';

export interface Terminal {
  tmux: Tmux;
  /** Every byte that the command has written to the terminal. */
  recordPath: string;
  /** Writes to the terminal at once, where `send-keys` would first have to start a process. */
  type(text: string): void;
}

/** A pane's title, which only a drawn dashboard has. */
export const DASHBOARD = 'Queue';

export interface PaneSize {
  columns: number;
  rows: number;
}

export const LARGE_PANE: PaneSize = { columns: 200, rows: 50 };

/** Starts a metered command in a pane of a private tmux. */
export function openTerminal(
  rig: Rig,
  meter: Meter,
  env: NodeJS.ProcessEnv = {},
  size: PaneSize = LARGE_PANE,
): Terminal {
  const [recordPath, keysPath] = [rig.newPath('screen'), rig.newPath('keys')];
  // The command waits for a line, so that the record has its first byte.
  const argv = ['sh', '-c', 'read -r _; exec "$@"', 'sh', ...meter.argv];
  const tmux = startTmux({ argv, env: { ...rig.env, ...env }, cwd: rig.dir, ...size });
  rig.onClose(() => tmux.kill());
  execFileSync('mkfifo', [keysPath]);
  const keys = openSync(keysPath, constants.O_RDWR);
  rig.onClose(() => closeSync(keys));
  const pipe = `cat '${keysPath}' & exec cat > '${recordPath}'`;
  execFileSync('tmux', ['-S', tmux.variable('socket_path'), 'pipe-pane', '-I', '-O', pipe]);
  const type = (text: string): void => void writeSync(keys, text);
  type('\n');
  return { tmux, recordPath, type };
}
