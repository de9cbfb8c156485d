import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkSameNodes } from '../plan/add-nodes.js';
import type { Continuation, Launch } from '../plan/launch.js';
import type { Settings } from '../plan/options.js';
import { holdLock } from '../processes/lock.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { JobRequest } from '../protocol/jobs.js';
import type { Warning } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { checkDatabase } from '../store/check-database.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError, codeOf, fileCause, fileRemedy, UsageError } from '../util/errors.js';
import { sessionsHome } from '../util/home.js';
import { findSession, listSessions, readSnapshot } from './find-session.js';
import { launchEngine } from './launch-engine.js';
import { withSession } from './session-handle.js';

export const DEFAULT_QUEUE = 'queue';
const RETRY_MS = 50;
const NOTICE_AFTER_MS = 2000;

interface AddOptions {
  /** The flags that say where the session runs, if it has to be started or reopened. */
  nodes: Settings;
  /** What else the default queue is started or reopened with. */
  queueSettings: Settings;
  /** Tells the user what the job is waiting for. */
  say(text: string): void;
}

interface Added {
  id: number;
  folder: string;
  /** The session's first warnings, if it was started or reopened for this job. */
  warnings?: Warning[];
}

/** Adds a job to a session, which is reopened if it has ended. With no session named, it goes to this machine's default queue. */
export async function addJob(
  reference: string | undefined,
  request: JobRequest,
  { nodes, queueSettings, say }: AddOptions,
): Promise<Added> {
  const isDefault = reference === undefined || (reference === DEFAULT_QUEUE && 'command' in request.job);
  const named = isDefault ? null : await findSession(reference, 'change');
  const find = (): Promise<Snapshot | null> => (named === null ? findQueue() : readSnapshot(named.folder));
  const settings = isDefault ? { ...queueSettings, ...nodes } : nodes;
  let noticeAtMs = nowMs() + NOTICE_AFTER_MS;
  for (let session = named ?? (await find()); ; session = await find()) {
    if (session !== null) checkTakesJobs(session);
    const added =
      session !== null && !hasEnded(session.state)
        ? await addToLive(session, request, nodes)
        : await addByStarting(session, find, request, settings, say);
    if (added !== null) return added;
    if (nowMs() > noticeAtMs) {
      say(`${session?.session ?? DEFAULT_QUEUE} is starting or ending. The job is added as soon as that is over.`);
      noticeAtMs = Number.POSITIVE_INFINITY;
    }
    await sleep(RETRY_MS);
  }
}

async function findQueue(): Promise<Snapshot | null> {
  const queues = (await listSessions()).filter(({ default_queue, host }) => default_queue && host === hostname());
  return queues.find(({ state }) => !hasEnded(state)) ?? queues[0] ?? null;
}

function checkTakesJobs({ session, state, host, target }: Snapshot): void {
  if (state === 'elsewhere') throw new BenchtopError(`${session} runs on ${host}. Add the job there.`);
  if (!CAPABILITIES[target].processPerSample)
    throw new UsageError(
      `${session} sends requests to servers, so it takes no jobs.\nTo use the default queue: benchtop add -- COMMAND`,
    );
}

async function addToLive(
  { session: name, folder }: Snapshot,
  request: JobRequest,
  nodes: Settings,
): Promise<Added | null> {
  if (Object.keys(nodes).length > 0) {
    // This reader loads much of the engine, which a plain `add` is spared.
    const { readRuntimeSettings } = await import('../plan/resume-state.js');
    checkSameNodes(name, readRuntimeSettings(folder), nodes);
  }
  const id = await withSession(folder, (session) => session.addJob(request));
  return id === null ? null : { id, folder };
}

/** Only one command at a time starts an engine. The others find it live at their next try. */
async function addByStarting(
  ended: Snapshot | null,
  find: () => Promise<Snapshot | null>,
  request: JobRequest,
  settings: Settings,
  say: AddOptions['say'],
): Promise<Added | null> {
  const unlock = await lockStarts(ended);
  if (unlock === null) return null;
  try {
    const session = await find();
    if (session !== null && !hasEnded(session.state)) return null;
    if (session !== null) checkDatabase(session.folder);
    const launch = launchFor(session, request, settings);
    const { folder, added } = await launchEngine(launch, new AbortController().signal, say);
    return added === undefined ? null : { ...added, folder };
  } catch (error) {
    // A `continue` has reopened the session first, or its report is being rebuilt.
    if (codeOf(error) === 'folder_locked') return null;
    throw error;
  } finally {
    unlock();
  }
}

/** After a crash, the interrupted jobs run again. After any other end, only the new job runs. */
function launchFor(session: Snapshot | null, add: JobRequest, settings: Settings): Launch | Continuation {
  if (session === null)
    return { settings: { ...settings, name: DEFAULT_QUEUE, command: [] }, label: null, simulated: false, add };
  return { folder: session.folder, settings, select: session.state === 'interrupted' ? 'cut-off' : [], add };
}

/** Each session has its own lock, so that one which waits for Slurm holds up no other. */
async function lockStarts(session: Snapshot | null): Promise<(() => void) | null> {
  const folder = session?.folder ?? dirname(sessionsHome());
  try {
    if (session === null) mkdirSync(folder, { recursive: true, mode: 0o700 });
    return await holdLock(join(folder, FILES.addLock));
  } catch (error) {
    const step = session === null ? 'Check BENCHTOP_HOME' : fileRemedy(error);
    throw new BenchtopError(`Cannot write to ${folder}: ${fileCause(error)}.\n${step}.`);
  }
}
