import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProcess } from '../processes/proc.js';
import { listFolder, orNull } from '../util/system-files.js';

/** Names the folder in which simulated servers publish their load. */
export const FOLDER_VARIABLE = 'BENCHTOP_SIMULATED_GPUS';

export interface GpuLoad {
  gpus: number[];
  utilPercent: number;
  memoryMb: number;
}

export interface ProcessLoad extends GpuLoad {
  pid: number;
}

interface LoadRecord extends ProcessLoad {
  /** The start time distinguishes the writer from a later process with the same PID. */
  startTicks: number | undefined;
}

/** Publishes this process's load as a file in the folder. */
export class LoadFile {
  private readonly path: string;
  private readonly startTicks = readProcess(process.pid)?.startTicks;
  private written = '';

  constructor(private readonly folder: string) {
    this.path = join(folder, `${process.pid}.json`);
  }

  publish(load: GpuLoad): void {
    const text = JSON.stringify({ ...load, pid: process.pid, startTicks: this.startTicks } satisfies LoadRecord);
    if (text === this.written) return;
    try {
      if (this.written === '') mkdirSync(this.folder, { recursive: true });
      writeFileSync(`${this.path}.new`, text);
      renameSync(`${this.path}.new`, this.path);
      this.written = text;
    } catch {
      // A full disk or a removed folder costs the readings, and is no reason to stop serving.
    }
  }

  remove(): void {
    if (this.written !== '') rmSync(this.path, { force: true });
  }
}

/** Reads the loads of live servers. As on a real GPU, a stopped one holds its memory and computes nothing. */
export function readLoads(folder: string): ProcessLoad[] {
  // Servers come and go between any two reads.
  const names = listFolder(folder) ?? [];
  return names
    .filter((name) => /^\d+\.json$/.test(name))
    .flatMap((name) => {
      const record = orNull(() => JSON.parse(readFileSync(join(folder, name), 'utf8')) as LoadRecord);
      const stat = record && readProcess(record.pid);
      if (!stat || stat.startTicks !== record.startTicks) return [];
      return ['Tt'.includes(stat.state) ? { ...record, utilPercent: 0 } : record];
    });
}
