import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Continuation, Launch } from '../plan/launch.js';
import type { Settings } from '../plan/options.js';
import { holdLock } from '../processes/lock.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { JobRequest } from '../protocol/jobs.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { checkDatabase } from '../store/check-database.js';
import { BenchtopError, codeOf, fileCause, UsageError } from '../util/errors.js';
import { sessionsHome } from '../util/home.js';
import { findSession, listSessions, readSnapshot } from './find-session.js';
import { launchEngine } from './launch-engine.js';
import { FolderSession } from './session-handle.js';

export const DEFAULT_QUEUE = 'queue';
const RETRY_MS = 50;

interface Added {
  id: number;
  folder: string;
}

/**
 * Adds a job to a session, which is reopened if it has ended. With no session named, the job goes to this machine's
 * default queue, which is started or reopened with `queueSettings`. `onWait` is told of each try that finds the session busy.
 */
export async function addJob(
  reference: string | undefined,
  request: JobRequest,
  queueSettings: Settings,
  onWait: (session: Snapshot) => void,
): Promise<Added> {
  const isDefault = reference === undefined || (reference === DEFAULT_QUEUE && 'command' in request.job);
  const named = isDefault ? null : await findSession(reference, 'change');
  const find = (): Promise<Snapshot | null> => (named === null ? findQueue() : readSnapshot(named.folder));
  for (let session = named ?? (await find()); ; session = await find()) {
    if (session !== null) checkTakesJobs(session);
    const added =
      session !== null && !hasEnded(session.state)
        ? await addToLive(session, request)
        : await addByStarting(find, request, isDefault ? queueSettings : {});
    if (added !== null) return added;
    if (session !== null) onWait(session);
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

async function addToLive({ folder }: Snapshot, request: JobRequest): Promise<Added | null> {
  const session = new FolderSession(folder);
  try {
    const id = await session.addJob(request);
    return id === null ? null : { id, folder };
  } finally {
    session.close();
  }
}

/** Only one command at a time starts an engine. The others find it live at their next try. */
async function addByStarting(
  find: () => Promise<Snapshot | null>,
  request: JobRequest,
  settings: Settings,
): Promise<Added | null> {
  const unlock = await lockStarts();
  if (unlock === null) return null;
  try {
    const session = await find();
    if (session !== null && !hasEnded(session.state)) return null;
    if (session !== null) checkDatabase(session.folder);
    const { folder, added } = await launchEngine(launchFor(session, request, settings), new AbortController().signal);
    return added === undefined ? null : { id: added, folder };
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

async function lockStarts(): Promise<(() => void) | null> {
  const home = dirname(sessionsHome());
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return await holdLock(join(home, 'add.lock'));
  } catch (error) {
    throw new BenchtopError(`Cannot write to ${home}: ${fileCause(error)}.\nCheck BENCHTOP_HOME.`);
  }
}
