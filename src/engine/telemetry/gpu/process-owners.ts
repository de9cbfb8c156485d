import { type Identity, readStartTicks } from '../../processes/proc.js';
import { treeTagOf } from '../../processes/tags.js';
import { inContainer, listFolder, readLink, systemPath } from '../../util/system-files.js';
import { programAndScript, readCommandLine, userOf } from '../host/process-names.js';
import type { DeviceProcess, ProcessOwner } from './source.js';

export interface IdentifiedProcess extends Identity {
  /** The command line may hold secrets, so it does not leave the sampler as it is. */
  commandLine: string;
  owner: ProcessOwner;
}

/** Finds the owners of GPU processes. A dead process keeps its owner while the driver lists it. */
export class ProcessOwners {
  private readonly deviceToVerify: string | null;
  private known = new Map<number, IdentifiedProcess>();

  constructor(devicePrefix: string | null) {
    this.deviceToVerify = inContainer() && devicePrefix !== null ? systemPath(devicePrefix) : null;
  }

  /** The processes of the last `attribute` whose PIDs are valid here. Each stays the same object while it is listed. */
  get identified(): IdentifiedProcess[] {
    return [...this.known.values()];
  }

  attribute(processes: DeviceProcess[], recheck: boolean): void {
    const listed = new Map<number, IdentifiedProcess>();
    const unknown: number[] = [];
    for (const pid of new Set(processes.map((each) => each.pid))) {
      const known = this.known.get(pid);
      const reused = known && recheck && (readStartTicks(pid) ?? known.startTicks) !== known.startTicks;
      if (known && !reused) listed.set(pid, known);
      else if (pid > 0) unknown.push(pid);
    }
    for (const pid of this.trustedPids(unknown)) {
      const known = identify(pid);
      if (known) listed.set(pid, known);
    }
    this.known = listed;
    for (const each of processes) each.owner = listed.get(each.pid)?.owner;
  }

  /** In a container, one PID that has no GPU open here shows that the driver reports the host's PIDs. */
  private trustedPids(pids: number[]): number[] {
    const device = this.deviceToVerify;
    if (device === null) return pids;
    const holders: number[] = [];
    for (const pid of pids) {
      const files = listFolder(`/proc/${pid}/fd`);
      // Another user's files cannot be seen, which shows nothing either way.
      if (files === null && readStartTicks(pid) !== null) continue;
      if (!files?.some((fd) => readLink(`/proc/${pid}/fd/${fd}`)?.startsWith(device))) return [];
      holders.push(pid);
    }
    return holders;
  }
}

function identify(pid: number): IdentifiedProcess | null {
  const treeTag = treeTagOf(pid);
  const commandLine = readCommandLine(pid);
  const user = userOf(pid);
  // The start time is read last: if the process still exists, the values above belong to it.
  const startTicks = readStartTicks(pid);
  if (user === null || commandLine === null || startTicks === null) return null;
  const command = programAndScript(commandLine.split('\0').filter(Boolean));
  return { pid, startTicks, commandLine, owner: { user, command, treeTag } };
}
