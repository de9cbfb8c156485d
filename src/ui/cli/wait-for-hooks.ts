import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, pidSpace } from '../../engine/processes/proc.js';
import { identityOf } from '../../engine/protocol/session-folder.js';
import type { Snapshot } from '../../engine/protocol/snapshot.js';
import { readSummary, tryReadManifest } from '../../engine/store/manifest.js';
import { say } from './output/print.js';

const POLL_MS = 50;
const NOTICE_AFTER_POLLS = 20;

/** Waits until an ended session's hooks have run, and prints the warnings about them that its report lacks. */
export async function waitForHooks({ session, folder }: Snapshot): Promise<void> {
  // A hook that waited for its own session would wait for itself.
  if (process.env.BENCHTOP_SESSION === session) return;
  const leave = new AbortController();
  for (let polls = 0; !leave.signal.aborted && hooksAreRunning(folder); polls++) {
    if (polls === NOTICE_AFTER_POLLS) {
      say('Waiting for the commands of --on-fail and --on-end. Ctrl-C leaves them running.');
      for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM']) process.once(signal, () => leave.abort());
    }
    await sleep(POLL_MS);
  }
  const warnings = tryReadManifest(folder)?.snapshot.warnings.filter(({ code }) => code.startsWith('hook_')) ?? [];
  for (const { message } of warnings)
    if (!readSummary(folder)?.warnings.some((known) => known.message === message)) say(`Warning: ${message}`);
}

function hooksAreRunning(folder: string): boolean {
  const manifest = tryReadManifest(folder);
  return manifest?.hooks_running === true && manifest.pid_space === pidSpace() && isAlive(identityOf(manifest.engine));
}
