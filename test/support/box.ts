import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { FolderSession } from '../../src/engine/client/session-handle.js';
import type { Report } from '../../src/engine/protocol/report.js';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { startTmux } from './tmux.js';

export const BIN = fileURLToPath(new URL('../../bin/benchtop.js', import.meta.url));

// No test may reach the real hub or the user's cache, in a box or in this process. The address is of no network.
Object.assign(process.env, { HF_HUB_OFFLINE: '1', HF_ENDPOINT: 'none:', HF_HOME: '/dev/null/huggingface' });
for (const name of [
  'HF_HUB_CACHE',
  'HUGGINGFACE_HUB_CACHE',
  'HF_TOKEN',
  'HUGGING_FACE_HUB_TOKEN',
  'HF_TOKEN_PATH',
  'HF_HUB_DISABLE_IMPLICIT_TOKEN',
  'TRANSFORMERS_OFFLINE',
])
  delete process.env[name];

export function fixture(name: string) {
  return fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
}

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A user's machine for one test: a working folder and a BENCHTOP_HOME of its own, cleaned up afterwards. */
export class Box {
  readonly dir = mkdtempSync(join(tmpdir(), 'bt-'));
  readonly env: Record<string, string | undefined>;

  constructor(env: Record<string, string | undefined> = {}) {
    this.env = {
      ...process.env,
      BENCHTOP_HOME: join(this.dir, 'home'),
      TMPDIR: this.dir,
      BENCHTOP_TEST_BOX: this.dir,
      CUDA_VISIBLE_DEVICES: undefined,
      ...env,
    };
    onTestFinished(() => {
      for (const pid of this.processes()) kill(pid, 'SIGKILL');
      rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  write(name: string, content: string | Buffer) {
    writeFileSync(join(this.dir, name), content);
    return name;
  }

  /** Runs the command without a terminal. `child` is there to be signalled. */
  run(...args: (string | number)[]): Promise<Outcome> & { child: ChildProcess } {
    const child = spawn(process.execPath, [BIN, ...args.map(String)], { cwd: this.dir, env: this.env });
    const outcome = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        outcome[name] += text;
      });
    }
    return Object.assign(
      new Promise<Outcome>((resolve) => child.on('close', (code) => resolve({ code, ...outcome }))),
      { child },
    );
  }

  /** Runs a command that must succeed, and returns its stdout. */
  async ok(...args: (string | number)[]) {
    const { code, stdout, stderr } = await this.run(...args);
    if (code !== 0) throw new Error(`benchtop ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  /** `run --detach`. */
  async start(...args: (string | number)[]) {
    return this.session((await this.ok('run', '--detach', ...args)).trim());
  }

  /** Runs a session to its end. */
  async finish(...args: (string | number)[]) {
    const outcome = await this.run('run', ...args);
    const id = /^Session (\S+):/m.exec(outcome.stderr)?.[1];
    return { ...outcome, session: id === undefined ? await this.latest() : this.session(id) };
  }

  session(id: string) {
    return new TestSession(id, join(this.dir, 'home/sessions', id));
  }

  async latest() {
    return this.session(JSON.parse(await this.ok('status', '--json')).session);
  }

  terminal(args: (string | number)[], size: { columns?: number; rows?: number } = {}) {
    const tmux = startTmux({
      argv: [process.execPath, BIN, ...args.map(String)],
      env: this.env,
      cwd: this.dir,
      ...size,
    });
    onTestFinished(() => tmux.kill());
    return tmux;
  }

  /** Every living process that was started from this box, found by a variable that benchtop knows nothing of. */
  processes() {
    const tag = `BENCHTOP_TEST_BOX=${this.dir}\0`;
    return readdirSync('/proc')
      .map(Number)
      .filter((pid) => pid > 0 && readProc(pid, 'environ').includes(tag));
  }

  expectNothingLeft() {
    return expect
      .poll(() =>
        this.processes()
          .map((pid) => readProc(pid, 'cmdline'))
          .filter((line) => !/^(tmux|cat|sh\0-c\0trap)/.test(line)),
      )
      .toEqual([]);
  }
}

export class TestSession {
  private handle: FolderSession;

  constructor(
    readonly id: string,
    readonly folder: string,
  ) {
    this.handle = new FolderSession(folder);
    onTestFinished(() => this.handle.close());
  }

  snapshot() {
    return this.handle.snapshot();
  }

  inspect(...query: Parameters<FolderSession['inspect']>) {
    return this.handle.inspect(...query);
  }

  control(...order: Parameters<FolderSession['control']>) {
    return this.handle.control(...order);
  }

  /** The first snapshot that satisfies `condition`. */
  async until(condition: (snapshot: Snapshot) => unknown, timeoutMs = 30_000) {
    for (const deadline = Date.now() + timeoutMs; ; await new Promise((resolve) => setTimeout(resolve, 15))) {
      const snapshot = await this.snapshot();
      if (condition(snapshot)) return snapshot;
      if (Date.now() > deadline) throw new Error(`Never came true: ${condition}\n${JSON.stringify(snapshot)}`);
    }
  }

  ended(timeoutMs?: number) {
    return this.until(({ exit_code }) => exit_code !== null, timeoutMs);
  }

  read(name: string) {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  report(): Report {
    return JSON.parse(this.read('result_summary.json'));
  }

  outputs() {
    return this.read('outputs.jsonl')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }
}

/** Any test may get `chunks_merged` on a busy machine, so it is left out. */
export function warningCodes({ warnings }: Report) {
  return warnings.map(({ code }) => code).filter((code) => code !== 'chunks_merged');
}

/** The kernel's letter for a process's state, or `null` once it has died. */
export function stateOf(pid: number | null | undefined) {
  const state = /\) (\S) /.exec(readProc(pid ?? 0, 'stat'))?.[1] ?? null;
  return state === 'Z' ? null : state;
}

/** Signals a process that the test has started. */
export function kill(pid: number | null | undefined, signal: NodeJS.Signals) {
  if (!pid) throw new Error('There is no PID to signal.');
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone by itself.
  }
}

export function readProc(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}
