import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, inject, onTestFailed, onTestFinished } from 'vitest';
import { tryReadManifest } from '../../src/engine/store/manifest.js';
import { BIN, Box, kill, type Outcome } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';
import { startTmux } from '../support/tmux.js';
import { SlurmCluster } from './slurm-cluster.js';

type Word = string | number;

export const BENCHTOP = [process.execPath, BIN];

/** It notes its name, node and GPUs. Unless its name begins with "quick", it then waits for the file `go`. */
const JOB = `echo "$1 runs on $(hostname)"
echo "$1 $(hostname) \${CUDA_VISIBLE_DEVICES-}" >> started
case $1 in quick*) ;; *) until [ -e go ]; do sleep 0.2; done ;; esac
echo "$1" >> finished`;
const MOCK_SERVER = fileURLToPath(new URL('mock-server.mjs', import.meta.url));
const MAKE_MODEL = fileURLToPath(new URL('../real/make-tiny-gguf.mjs', import.meta.url));

/** A user of a cluster that is there for one test. Commands run on its login host, and each node has four GPUs. */
export class ClusterBox extends Box {
  static async up(nodeCount = 3) {
    const cluster = await SlurmCluster.up(nodeCount);
    onTestFinished(() => cluster.down());
    const nvml = new NvmlStandIn();
    onTestFinished(() => nvml.remove());
    nvml.script({ gpus: [{}, {}, {}, {}] });
    return new ClusterBox(cluster, nvml);
  }

  private constructor(
    readonly cluster: SlurmCluster,
    nvml: NvmlStandIn,
  ) {
    const PATH = [process.env.PATH, dirname(inject('llamaServer'))].join(delimiter);
    super({ ...nvml.env, PATH, XDG_RUNTIME_DIR: undefined, LLAMA_ARG_THREADS: '1' });
  }

  /** Runs any command on the login host. `output` grows while it runs. */
  login(...command: Word[]) {
    const [program, ...args] = this.cluster.on('login');
    const child = spawn(program, [...args, ...command.map(String)], { cwd: this.dir, env: this.env });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    onTestFailed(() => console.error(`$ ${command.join(' ')}\n${(output.stdout + output.stderr).slice(-2000)}`));
    const ended = new Promise<Outcome>((resolve) => child.on('close', (code) => resolve({ code, ...output })));
    return Object.assign(ended, { child, output });
  }

  override run(...args: Word[]) {
    return this.login(...BENCHTOP, ...args);
  }

  /** Runs benchtop inside an allocation of the user's own. */
  inSalloc(flags: string, ...args: Word[]) {
    return this.login('salloc', ...flags.split(' '), ...BENCHTOP, ...args);
  }

  override terminal(args: Word[]) {
    return this.terminalOf(...BENCHTOP, ...args);
  }

  /** Runs any command in a terminal on the login host. */
  terminalOf(...command: Word[]) {
    const argv = [...this.cluster.on('login'), ...command.map(String)];
    const tmux = startTmux({ argv, env: this.env, cwd: this.dir, columns: 150, rows: 45 });
    onTestFinished(() => tmux.kill());
    return tmux;
  }

  /** The last words of a `run` with one job for each name. */
  jobs(...names: string[]) {
    return ['--dataset', this.write('jobs.txt', names.join('\n')), '--', 'sh', this.write('job.sh', JOB), '{}'];
  }

  /** The first words of a `run` of llama-servers. */
  llama() {
    execFileSync(process.execPath, [MAKE_MODEL, 'tiny.gguf'], { cwd: this.dir });
    return ['llama-cpp', '--model', 'tiny.gguf'];
  }

  /** Starts a chat server on the login host, and returns the flags that send it `count` prompts. */
  async mock(count: number) {
    const server = this.login(process.execPath, MOCK_SERVER);
    await expect.poll(() => server.output).toEqual({ stdout: 'listening\n', stderr: '' });
    const rows = Array.from({ length: count }, (_, row) => `{"prompt": "p${row}"}\n`);
    return ['--url', 'http://login:8000', '--dataset', this.write('prompts.jsonl', rows.join(''))];
  }

  lines(name: string) {
    const path = join(this.dir, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  }

  started() {
    return this.lines('started').map((line) => {
      const [name = '', host = '', gpus = ''] = line.split(' ');
      return { name, host, gpus };
    });
  }

  expectStarts(count: number) {
    return expect.poll(() => this.started()).toHaveLength(count);
  }

  release() {
    this.write('go', '');
  }

  /** The one session of this box. Only its files may be read from outside the cluster. */
  only() {
    const ids = readdirSync(join(this.dir, 'home/sessions'));
    expect(ids).toHaveLength(1);
    const session = this.session(ids[0] ?? '');
    const { id, folder } = session;
    return { id, folder, report: () => session.report(), outputs: () => session.outputs() };
  }

  /** The snapshot that the engine last wrote, which is cheap enough to poll. */
  published() {
    const sessions = join(this.dir, 'home/sessions');
    const [id] = existsSync(sessions) ? readdirSync(sessions) : [];
    return id === undefined ? undefined : tryReadManifest(join(sessions, id))?.snapshot;
  }

  async status() {
    return JSON.parse(await this.ok('status', '--json'));
  }

  /** The states of the processes whose command matches, as "node state" in the order of the nodes. */
  states(command: RegExp) {
    const matching = this.cluster.processes().filter((each) => command.test(each.command));
    // A shell's child has the shell's command until it has started its own.
    return [...new Set(matching.map(({ host, state }) => `${host} ${state === 'T' ? 'stopped' : 'runs'}`))].sort();
  }

  killEngine() {
    const engines = this.cluster.processes().filter(({ command }) => /benchtop-engine/.test(command));
    expect(engines).toHaveLength(1);
    kill(engines[0]?.pid, 'SIGKILL');
  }

  /** The ids of the Slurm jobs that are pending, running or ending. */
  async slurmJobs() {
    return (await this.cluster.ask('login', 'squeue', '--noheader', '--format=%i')).split('\n').filter(Boolean);
  }

  override async expectNothingLeft() {
    await expect
      .poll(() => this.cluster.processes().filter(({ command }) => !command.endsWith(MOCK_SERVER)))
      .toEqual([]);
    await expect.poll(() => this.slurmJobs()).toEqual([]);
  }

  expectEachCompletedOnce(count: number) {
    const session = this.only();
    const completed = session.outputs().filter(({ status }) => status === 'completed');
    expect(completed.map(({ id }) => id).sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    expect(session.report()).toMatchObject({ outcome: 'completed', samples: { completed: count, failed: 0 } });
  }
}

/** Shows what a command printed if it did not exit as expected. */
export async function expectExit(command: Promise<Outcome>, expected: number) {
  const outcome = await command;
  expect(outcome.code, outcome.stdout + outcome.stderr).toBe(expected);
  return outcome;
}
