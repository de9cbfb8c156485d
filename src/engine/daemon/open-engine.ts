import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { settleIfGone } from '../client/crash-recovery.js';
import { sessionFolders } from '../client/find-session.js';
import { requireOpenQueue } from '../load/job-list.js';
import type { ResumeState } from '../load/sample-queue.js';
import { reopeningNote } from '../plan/add-nodes.js';
import { checkContinuation, relaunch, waitingSettings } from '../plan/continuation.js';
import { isDefaultQueue, planDefaultQueue } from '../plan/default-queue.js';
import type { Continuation, Launch } from '../plan/launch.js';
import { type OwnParts, type Prepared, prepare } from '../plan/plan.js';
import { readResumeState, readRuntimeSettings } from '../plan/resume-state.js';
import { holdLock } from '../processes/lock.js';
import type { ResourceReading } from '../protocol/gpus.js';
import type { JobRequest } from '../protocol/jobs.js';
import { FILES } from '../protocol/session-folder.js';
import { tryReadManifest } from '../store/manifest.js';
import { readOrRecoverManifest } from '../store/manifest-recovery.js';
import { claimFolder, prepareForWriting, registerFolder } from '../store/session-folder.js';
import { BenchtopError, EXIT, fileCause, fileRemedy } from '../util/errors.js';
import type { EngineParts } from './assembly.js';
import { Engine } from './engine.js';
import { type HostsRequest, openHosts } from './open-hosts.js';
import { openQueue } from './open-queue.js';

type Say = HostsRequest['say'];
type ClaimedFolder = Pick<EngineParts, 'id' | 'folder' | 'unlock'>;

/** What differs between a new and a continued session. `claim` is the first step that changes anything on the disk. */
interface Origin {
  own: OwnParts;
  say: Say;
  add: JobRequest | undefined;
  resume(prepared: Prepared): ResumeState | null;
  claim(prepared: Prepared): Promise<ClaimedFolder>;
}

/** Checks the settings, claims a folder and assembles an engine that is ready to start. */
export function openEngine(
  launch: Launch,
  runtimeDir: string,
  own: OwnParts = {},
  say: Say = () => undefined,
): Promise<Engine> {
  return assemble(launch, runtimeDir, {
    own,
    say,
    add: launch.add,
    resume: () => null,
    async claim({ plan }) {
      const { id, folder } = claimFolder(plan.name, launch.settings['report-dir'], launch.datasetCopy);
      return { id, folder, unlock: await lock(folder) };
    },
  });
}

/** Assembles an engine that runs what an ended session has left. */
export async function reopenEngine(continuation: Continuation, runtimeDir: string, say: Say): Promise<Engine> {
  const { folder, settings, select, add } = continuation;
  const unlock = await lock(folder);
  const before = readRuntimeSettings(folder);
  const id = readOrRecoverManifest(folder).snapshot.session;
  const note = add && reopeningNote(id, before, settings);
  if (note) say(note);
  return assemble(relaunch(folder, before, { ...(add && waitingSettings(before)), ...settings }), runtimeDir, {
    own: {},
    say,
    add,
    resume({ plan }) {
      const resumed = readResumeState(folder, plan, select);
      checkContinuation(id, plan, before.plan, resumed, continuation);
      return resumed;
    },
    async claim() {
      registerFolder(id, folder);
      prepareForWriting(folder, 'move the folder to another disk and continue it there');
      return { id, folder, unlock };
    },
  });
}

async function assemble(launch: Launch, runtimeDir: string, { own, say, add, resume, claim }: Origin): Promise<Engine> {
  // What a crashed session has left on the GPUs would make them look busy.
  await cleanUpCrashed();
  let engine: Engine | null = null;
  let latest: ResourceReading | null = null;
  let prepared: Prepared | null = null;
  const isQueue = isDefaultQueue(launch.settings);
  const { hosts, cluster, planning } = await openHosts({
    // The default queue wants GPUs, until its hosts turn out to have none.
    launch: isQueue ? { ...launch, settings: { ...launch.settings, wait: true } } : launch,
    runtimeDir,
    own,
    say,
    check(assumed) {
      const resumed = resume(assumed);
      // Only the real nodes can tell whether the GPUs that a job needs are there.
      if (add) requireOpenQueue(openQueue(assumed, resumed)?.jobs).add({ ...add, need: {} });
    },
    workerOf: (treeTag) => engine?.telemetry.gpus.workerOf(treeTag) ?? null,
    onReading: (reading, treePeaks) => {
      latest = reading;
      engine?.record(reading, treePeaks);
    },
  });
  const { sampler } = hosts;
  try {
    const { settings, warnings } = isQueue
      ? planDefaultQueue(
          launch.settings,
          planning.cluster?.nodes ?? [{ inventory: await sampler.inventory(), env: process.env }],
        )
      : { settings: launch.settings, warnings: [] };
    prepared = await prepare({ ...launch, settings }, () => sampler.inventory(), own, planning);
    const { workers, grid } = prepared.plan;
    const given = new Set((grid?.configs ?? [workers]).flatMap(({ gpus }) => gpus.flat()));
    cluster?.reservations.keepOnly((gpu) => given.has(gpu));
    prepared.warnings.push(...warnings);
    const resumed = resume(prepared);
    const queue = openQueue(prepared, resumed);
    const added = add && requireOpenQueue(queue?.jobs).add(add);
    engine = new Engine({
      ...prepared,
      ...(await claim(prepared)),
      resumed,
      queue,
      added,
      own,
      runtimeDir,
      hosts,
      cluster,
    });
    if (latest !== null) engine.record(latest, []);
    return engine;
  } catch (error) {
    prepared?.dataset.close();
    await hosts.close();
    throw error;
  }
}

async function lock(folder: string): Promise<() => void> {
  const unlock = await holdLock(join(folder, FILES.lock)).catch((error: unknown) => {
    throw new BenchtopError(
      `Cannot write to ${folder}: ${fileCause(error)}.\n${fileRemedy(error)}, or copy the folder elsewhere and try there.`,
    );
  });
  if (unlock === null)
    throw new BenchtopError(
      `Another benchtop process is using ${folder}.\nSee what it does: benchtop status ${folder}`,
      EXIT.usage,
      'folder_locked',
    );
  return unlock;
}

/**
 * Ends the processes that crashed local sessions left running, and never rejects. Only unfinished sessions still have a
 * reserve file, so ended ones are not read.
 */
async function cleanUpCrashed(): Promise<void> {
  const settle = async (folder: string): Promise<unknown> =>
    tryReadManifest(folder)?.snapshot.host === hostname() && settleIfGone(folder).catch(() => undefined);
  try {
    await Promise.all(sessionFolders((folder) => existsSync(join(folder, FILES.reserve))).map(settle));
  } catch {
    // Starting the session reports any problem with the sessions folder.
  }
}
