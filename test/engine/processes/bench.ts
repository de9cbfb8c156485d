import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Guardian, type TreeEvent, type TreeHandle } from '../../../src/engine/processes/guardian.js';
import type { SpawnSpec } from '../../../src/engine/processes/messages.js';
import { kill, readProc, stateOf } from '../../support/box.js';

export interface TestTree extends TreeHandle {
  notices: TreeEvent[];
  logPath: string;
  log(): string;
  /** The PIDs that it has printed as `pid 123`, once there are that many. */
  pids(count: number): Promise<number[]>;
}

/** A script that prints its PID and then waits, for `sh -c "$IDLE"`. */
export const IDLE = 'echo pid $$; exec sleep 60';

/** A folder that is removed after the test. Whatever still works in it by then is the test's, and is killed. */
export function workFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'bt-'));
  onTestFinished(() => {
    for (const pid of processesIn(dir)) kill(pid, 'SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  return dir;
}

/** Finds processes by their working folder, a sign that benchtop does not use and `env -i` does not wipe. */
export function processesIn(dir: string): number[] {
  return allPids().filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === realpathSync(dir);
    } catch {
      return false;
    }
  });
}

export function parentOf(pid: number | undefined): number {
  return Number(/\) \S (\d+)/.exec(readProc(pid ?? 0, 'stat'))?.[1]);
}

/** Zombies too. */
export function childrenOf(parent: number): number[] {
  return allPids().filter((pid) => parentOf(pid) === parent);
}

export function statesOf(pids: number[]): string {
  return pids.map((pid) => stateOf(pid)?.replace(/[RSD]/, 'runs') ?? 'gone').join(' ');
}

export function allAre(state: 'runs' | 'T' | 'gone', pids: number[]): void {
  expect(statesOf(pids)).toBe(pids.map(() => state).join(' '));
}

/** A process of the test's own, which no guardian has started. */
export function bystander(env: Record<string, string> = {}): number {
  const child = spawn('sleep', ['60'], { env: { ...process.env, ...env }, stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child.pid ?? 0;
}

export async function printedPids(path: string, count: number): Promise<number[]> {
  const read = (): number[] => [...readIfThere(path).matchAll(/^pid (\d+)\n/gm)].map(([, pid]) => Number(pid));
  await expect.poll(read, { interval: 10 }).toHaveLength(count);
  return read();
}

/** A guardian for one test. */
export class Bench {
  readonly dir = workFolder();
  readonly guardian = new Guardian();
  private serial = 0;

  constructor() {
    onTestFinished(() => this.guardian.close());
  }

  sh(script: string, spec: Partial<SpawnSpec> = {}): TestTree {
    const logPath = join(this.dir, `${this.serial++}.log`);
    const notices: TreeEvent[] = [];
    const tree = this.guardian.spawn(
      { argv: ['sh', '-c', script], cwd: this.dir, env: { IDLE }, log: logPath, ...spec },
      (notice) => notices.push(notice),
    );
    const pids = async (count: number): Promise<number[]> => {
      // The log can be ahead of the guardian's first notice.
      await expect.poll(() => notices.some(({ event }) => event === 'pid'), { interval: 10 }).toBe(true);
      return printedPids(logPath, count);
    };
    return { ...tree, notices, logPath, log: () => readIfThere(logPath), pids };
  }

  python(program: string): TestTree {
    return this.sh('', { argv: ['python3', '-u', '-c', program] });
  }

  /** The guardian's own PID. */
  async pid(): Promise<number> {
    return Number((await this.sh('echo $PPID').ended).lastLines[0]);
  }
}

function allPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

function readIfThere(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}
