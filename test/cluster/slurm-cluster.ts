import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** npm runs the tests and the bundled benchmarks in the repository's root. */
const SCRIPT = resolve('test/cluster/slurm-cluster.sh');
/** Its input ends when this process does, so the cluster is taken down even after a SIGKILL. */
const KEEPER = 'read _; "$0" down "$1"; rm -rf "$1"';

const exec = promisify(execFile);

export interface ClusterProcess {
  /** Its PID outside the cluster, by which the caller can signal it. */
  pid: number;
  host: string;
  /** The kernel's letter for its state. */
  state: string;
  command: string;
}

/** Real Slurm and real sshd in namespaces of this machine: the host `login`, and the nodes `n1` and up. */
export class SlurmCluster {
  readonly nodes: string[];
  private readonly dir = mkdtempSync(join(tmpdir(), 'bt-slurm-'));
  private readonly keeper: ChildProcess;
  private readonly hostByNamespace = new Map<string, string>();
  private daemons = new Set<number>();

  private constructor(count: number) {
    this.nodes = Array.from({ length: count }, (_, index) => `n${index + 1}`);
    this.keeper = spawn('sh', ['-c', KEEPER, SCRIPT, this.dir], {
      detached: true,
      stdio: ['pipe', 'ignore', 'inherit'],
    });
  }

  static async up(nodeCount = 3): Promise<SlurmCluster> {
    const cluster = new SlurmCluster(nodeCount);
    try {
      await cluster.start();
      return cluster;
    } catch (error) {
      await cluster.down();
      throw error;
    }
  }

  /** The words that run a command on a host, in the caller's folder and environment. */
  on(host: string): [string, ...string[]] {
    return [SCRIPT, 'on', this.dir, host];
  }

  /** Runs a command that must succeed, and returns its stdout. */
  async ask(host: string, ...command: string[]): Promise<string> {
    const [program, ...args] = this.on(host);
    return (await exec(program, [...args, ...command])).stdout.trim();
  }

  /** Cuts or restores a node's cable. This takes root. */
  async link(node: string, state: 'up' | 'down'): Promise<void> {
    await exec(SCRIPT, ['link', this.dir, node, state]);
  }

  /** Every living process on the cluster's hosts, other than those that it came up with. */
  processes(): ClusterProcess[] {
    const pids = readdirSync('/proc').map(Number);
    return pids.filter((pid) => pid > 0 && !this.daemons.has(pid)).flatMap((pid) => this.describe(pid) ?? []);
  }

  /** Ends everything on the cluster. It is safe to call twice. */
  async down(): Promise<void> {
    this.keeper.stdin?.end();
    if (this.keeper.exitCode === null && this.keeper.signalCode === null) await once(this.keeper, 'exit');
  }

  private async start(): Promise<void> {
    await exec(SCRIPT, ['up', this.dir, String(this.nodes.length)]);
    for (const host of ['login', ...this.nodes]) {
      const pid = readFileSync(join(this.dir, `${host}.pid`), 'utf8').trim();
      this.hostByNamespace.set(readlinkSync(`/proc/${pid}/ns/pid`), host);
    }
    this.daemons = new Set(this.processes().map(({ pid }) => pid));
  }

  private describe(pid: number): ClusterProcess | null {
    try {
      const host = this.hostByNamespace.get(readlinkSync(`/proc/${pid}/ns/pid`));
      if (host === undefined) return null;
      const state = /\) (\S) /.exec(readFileSync(`/proc/${pid}/stat`, 'latin1'))?.[1] ?? 'Z';
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
      return state === 'Z' ? null : { pid, host, state, command };
    } catch {
      // It has just ended, or it is another user's.
      return null;
    }
  }
}
