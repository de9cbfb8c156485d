import { setTimeout as sleep } from 'node:timers/promises';
import { readSnapshot } from '../../engine/client/find-session.js';
import { withSession } from '../../engine/client/session-handle.js';
import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { SessionHandle } from '../../engine/protocol/control.js';
import type { Report } from '../../engine/protocol/report.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { readSummary } from '../../engine/store/manifest.js';
import { BenchtopError, EXIT, messageOf } from '../../engine/util/errors.js';
import { pluralize } from '../../engine/util/format.js';
import type { PaneName } from '../state/view.js';
import { hasTerminal } from '../terminal/theme.js';
import { print, say } from './output/print.js';
import { describeStart, Progress } from './output/progress.js';
import { formatSummary } from './output/summary/summary.js';
import { waitForHooks } from './wait-for-hooks.js';

const POLL_MS = 100;
/** Each snapshot costs the engine CPU, and progress lines need only a few. */
const RUNNING_WAIT_MS = 400;

interface Watching {
  /** Prints progress lines even in a terminal. */
  plain: boolean;
  readOnly: boolean;
  quitCancels: boolean;
  pane?: PaneName | null;
  /** Opens the dashboard even on a session that has ended. */
  mayBrowse?: boolean;
  /** When there is no dashboard, this signal cancels the session. */
  cancelOn?: AbortSignal;
}

let dashboard: Promise<typeof import('../apps/dashboard.js')> | undefined;

/** Call this before a long wait. The module is cached, because an upgrade may replace its file in the meantime. */
export function loadDashboard(): NonNullable<typeof dashboard> {
  dashboard ??= import('../apps/dashboard.js');
  return dashboard;
}

/** Shows a session until it ends or the user leaves, then prints the summary or the way back. Returns the exit code. */
export function watch(folder: string, watching: Watching): Promise<number> {
  return withSession(folder, async (session) => {
    const first = await session.snapshot();
    if (first.state === 'elsewhere') throw new BenchtopError(`${first.session} runs on ${first.host}. Attach there.`);
    const { readOnly, quitCancels, pane = null } = watching;
    const drawn = hasTerminal() && !watching.plain && !watching.cancelOn?.aborted;
    const browse = hasEnded(first.state);
    if (browse && !(drawn && watching.mayBrowse)) return finish(first);
    if (!browse) for (const line of describeStart(first)) say(line);
    const how = drawn
      ? await (await loadDashboard()).openDashboard(session, { readOnly, quitCancels, pane, browse })
      : await follow(session, watching);
    if (browse) return printEnd(first);
    if (how === 'ended') {
      const code = await finish(await session.snapshot());
      // Quitting is how a demo is meant to end.
      return drawn && quitCancels && code === EXIT.cancelled ? EXIT.ok : code;
    }
    say(`Detached. ${first.session} keeps running.\nReattach with: benchtop attach ${first.session}`);
    return EXIT.detached;
  });
}

/** Prints a detached session's workers, warnings and id. Returns the exit code. */
export async function announce(folder: string): Promise<number> {
  const snapshot = await readSnapshot(folder);
  for (const line of [...describeStart(snapshot), ...snapshot.warnings.map(({ message }) => `Warning: ${message}`)])
    say(line);
  print(snapshot.session);
  return EXIT.ok;
}

interface Following {
  seen?: (snapshot: Snapshot) => Promise<void>;
  leave?: AbortSignal;
  /** The engine holds each snapshot of a running session back for this long, unless the session ends first. */
  runningWaitMs?: number;
}

/** Resolves with the last snapshot, or with `null` as soon as `leave` fires. */
export async function untilEnded(
  session: SessionHandle,
  { seen, leave, runningWaitMs = RUNNING_WAIT_MS }: Following = {},
): Promise<Snapshot | null> {
  leave?.addEventListener('abort', () => session.close());
  for (let waitMs = 0; !leave?.aborted; ) {
    const snapshot = await session.snapshot(waitMs);
    waitMs = snapshot.state === 'running' ? runningWaitMs : 0;
    if (hasEnded(snapshot.state)) return snapshot;
    await seen?.(snapshot);
    await sleep(POLL_MS);
  }
  return null;
}

/** Prints how a session ended, and waits for its hooks. Returns the exit code. */
export async function finish(last: Snapshot): Promise<number> {
  const code = printEnd(last);
  await waitForHooks(last);
  return code;
}

function printEnd(last: Snapshot): number {
  const report = last.state === 'interrupted' ? null : readSummary(last.folder);
  // If no sample was issued, there are no results, so only the failure is printed.
  if (report !== null && (report.samples.issued > 0 || last.failure === null))
    print(formatSummary(report, last.folder));
  if (last.failure !== null) say(last.failure);
  else if (last.exit_code === EXIT.failed) {
    const advice = adviceOnFailures(last, report);
    say(
      `${pluralize(last.samples.failed, CAPABILITIES[last.target].noun)} failed, more than --max-error-rate allows.\n${advice}`,
    );
  }
  return last.exit_code ?? EXIT.failed;
}

function adviceOnFailures({ step, session, grid }: Snapshot, report: Report | null): string {
  if (report?.errors[0]?.kind === 'context_exceeded')
    return "Use fewer or shorter turns, or raise the server's context length.";
  if (grid) return 'Even the best configuration had failures. If they are acceptable, raise --max-error-rate.';
  return step && !step.searching
    ? 'If loads beyond the capacity are meant to fail, allow for that with --max-error-rate.'
    : `To run the failed ones again: benchtop continue ${session} --retry-failed`;
}

async function follow(session: SessionHandle, { cancelOn }: Watching): Promise<'ended' | 'detached'> {
  const leave = new AbortController();
  for (const signal of cancelOn ? ['SIGHUP'] : ['SIGHUP', 'SIGINT', 'SIGTERM']) process.on(signal, () => leave.abort());
  const cancel = (): void => {
    say('Cancelling…');
    session.control({ verb: 'cancel' }).catch((error: unknown) => say(messageOf(error)));
  };
  if (cancelOn?.aborted) cancel();
  else cancelOn?.addEventListener('abort', cancel);
  const progress = new Progress(session);
  const last = await untilEnded(session, { seen: (snapshot) => progress.show(snapshot), leave: leave.signal });
  return last === null ? 'detached' : 'ended';
}
