// The real dashboard on a scripted session. It records each order, and how it left, in the folder it is given.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionHandle } from '../../src/engine/protocol/control.js';
import { openDashboard } from '../../src/ui/apps/dashboard.js';
import { PANES } from '../../src/ui/components/panes/all.js';
import { inspectOf } from './sample-answers.js';
import { sampleSnapshot } from './sample-view.js';

const [folder = '', mode] = process.argv.slice(2);
const record = (line: string): void => appendFileSync(join(folder, 'record'), `${line}\n`);
let snapshot = sampleSnapshot();

const session: SessionHandle = {
  folder,
  snapshot: async () => snapshot,
  async control(control) {
    const words = Object.values(control).join(' ');
    record(words);
    if (control.verb === 'cancel') snapshot = { ...snapshot, state: 'cancelled' };
    return control.verb === 'stop' ? new Promise(() => {}) : `Did ${words}.`;
  },
  inspect: inspectOf(() => snapshot),
  close: () => record('closed'),
};

if (mode === 'broken') {
  // The charts throw once 5 brings them up, and the log's key handler throws when it scrolls.
  const fail = (where: string) => () => {
    throw new Error(`a bug in ${where}`);
  };
  PANES.charts.Component = fail('a component');
  PANES.log.move = fail('a key handler');
}

writeFileSync(join(folder, 'pid'), String(process.pid));
process.on('exit', (code) => record(`exit ${code}`));
const how = await openDashboard(session, { readOnly: false, quitCancels: mode === 'demo', pane: null, browse: false });
record(how);
console.log(`Departure: ${how}.`);
