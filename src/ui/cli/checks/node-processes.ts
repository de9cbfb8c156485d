import type { Host, WorkerSpec } from '../../../engine/hosts/host.js';
import { holdsWithin, orFail, TIMED_OUT, within } from '../../../engine/util/deadline.js';
import type { Finding } from './finding.js';
import { checkNode } from './runtime.js';

const STEP_LIMIT_MS = 10_000;
/** A worker's parent is the guardian, which runs on the agent's Node.js. The one on the PATH may be another. */
const NODE_VERSION = ['/bin/sh', '-c', 'exec /proc/$PPID/exe --version'];

export async function checkNodeJs(host: Host): Promise<Finding> {
  const tree = host.spawn({ ...trial(NODE_VERSION), keepBytes: { stdout: 100 } }, () => undefined);
  const version = /^v(\S+)/.exec((await orFail(STEP_LIMIT_MS, tree.ended)).stdout)?.[1];
  if (version === undefined) throw new Error('it did not print its version');
  return checkNode(version);
}

/** Starts, pauses and kills a process on a node, as a session does with a worker. */
export async function checkProcesses(host: Host): Promise<Finding> {
  const subject = 'processes';
  let hasStarted = false;
  const tree = host.spawn(trial(['sleep', '60']), ({ event }) => {
    hasStarted ||= event === 'pid';
  });
  const early = await Promise.race([tree.ended, holdsWithin(STEP_LIMIT_MS, () => hasStarted)]);
  if (early !== true) {
    const cause = early && early.exit.kind === 'unstarted' ? `: ${early.exit.cause}` : '';
    const advice = 'Check that "sleep 1" runs there, and the limit on processes (ulimit -u).';
    return { subject, verdict: 'fail', seen: `one could not be started${cause}`, advice };
  }
  const unstopped = await within(STEP_LIMIT_MS, tree.pause());
  tree.kill(0);
  const ending = await within(STEP_LIMIT_MS, tree.ended);
  const advice = 'See whether the node is overloaded, or a security policy blocks signals there.';
  if (ending === TIMED_OUT || ending.survivors.length > 0)
    return { subject, verdict: 'fail', seen: 'one was started, but could not be killed', advice };
  if (!ending.signalled)
    return {
      subject,
      verdict: 'fail',
      seen: 'one was started, but ended at once',
      advice: 'Check that "sleep 1" runs there.',
    };
  if (unstopped === TIMED_OUT || unstopped.length > 0)
    return { subject, verdict: 'warn', seen: 'one was started and killed, but could not be paused', advice };
  return { subject, verdict: 'ok', seen: 'one was started, paused and killed' };
}

function trial(argv: string[]): WorkerSpec {
  return { worker: 'doctor', argv, cwd: '/', env: {}, log: null };
}
