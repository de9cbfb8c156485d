import { readStartTicks } from '../../processes/proc.js';
import { treeTagOf } from '../../processes/tags.js';
import { inContainer, listFolder, readLink, systemPath } from '../../util/system-files.js';
import { commandOf, userOf } from '../host/process-names.js';
import type { DeviceProcess, ProcessOwner } from './source.js';

interface Known {
  startTicks: number;
  owner: ProcessOwner;
}

/** Finds the owners of GPU processes. A dead process keeps its owner while the driver lists it. */
export class ProcessOwners {
  private readonly deviceToVerify: string | null;
  private known = new Map<number, Known>();

  constructor(devicePrefix: string | null) {
    this.deviceToVerify = inContainer() && devicePrefix !== null ? systemPath(devicePrefix) : null;
  }

  attribute(processes: DeviceProcess[], recheck: boolean): void {
    const listed = new Map<number, Known>();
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

function identify(pid: number): Known | null {
  const treeTag = treeTagOf(pid);
  const command = commandOf(pid);
  const user = userOf(pid);
  // The start time is read last: if the process still exists, the values above belong to it.
  const startTicks = readStartTicks(pid);
  if (user === null || command === null || startTicks === null) return null;
  return { startTicks, owner: { user, command, treeTag } };
}
