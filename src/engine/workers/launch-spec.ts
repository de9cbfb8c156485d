import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Host, Hosts, WorkerSpec } from '../hosts/host.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Endpoint } from '../protocol/endpoint.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { FILES } from '../protocol/session-folder.js';
import { BenchtopError } from '../util/errors.js';
import { fill, placeholdersIn } from '../util/placeholders.js';
import { shellWords } from '../util/text.js';
import type { LauncherTrial } from './launcher-trial.js';
import { type CommandContext, type CommandRequest, workerCommands } from './worker-command.js';

/** What all workers of a session are started with. */
export interface LaunchContext extends CommandContext {
  hosts: Pick<Hosts, 'get'>;
  folder: string;
  redact(text: string): string;
}

export interface Placement {
  endpoint: Endpoint;
  /** This is `null` if there is no resident process to start. */
  spec: WorkerSpec | null;
}

/** Decides where one worker listens and how its processes are started. */
export class LaunchSpec {
  readonly id: string;
  /** The log that its newest process writes, relative to the session's folder. */
  log: string | null = null;
  /** This is `null` until the launcher has been tried. */
  private launcher: string[] | null = null;
  private headValues: [name: string, value: string][] = [];
  private starts = 0;

  constructor(
    private readonly context: LaunchContext,
    private readonly index: number,
    private readonly tryLauncher: (spec: WorkerSpec) => Promise<LauncherTrial>,
  ) {
    this.id = `w${index}`;
    const { workers, target } = context.plan;
    if (workers.command !== null && !CAPABILITIES[target.kind].processPerSample)
      this.log = join(FILES.logs, `${this.id}.log`);
  }

  get gpus(): GpuId[] {
    return this.context.config().gpus[this.index] ?? [];
  }

  /** Its nodes, with rank 0 first. On one machine there are none. */
  get hosts(): string[] {
    return this.context.config().hosts?.[this.index] ?? [];
  }

  get lostHost(): string | undefined {
    return this.hosts.find((name) => this.context.hosts.get(name).isLost);
  }

  checkHosts(): void {
    if (this.lostHost !== undefined)
      throw new BenchtopError(
        `${this.id} cannot start, because ${this.lostHost} is lost.\nTo use that node again, stop the session and continue it.`,
      );
  }

  async place(): Promise<Placement> {
    const { plan, needs, folder, hosts } = this.context;
    const { workers } = plan;
    const address = needs.urls?.[this.index] ?? needs.urls?.[0] ?? null;
    const endpoint: Endpoint = {
      worker: this.id,
      url: address,
      socket: null,
      port: null,
      remote: workers.command === null,
      host: this.hosts[0],
    };
    if (workers.command === null) return { endpoint, spec: null };
    this.checkHosts();
    const host = hosts.get(endpoint.host);
    await Promise.all([this.chooseLauncher(), this.chooseHead(host)]);
    if (this.log === null || CAPABILITIES[plan.target.kind].processPerSample) {
      await mkdir(join(folder, FILES.logs, this.id), { recursive: true });
      return { endpoint: { ...endpoint, port: await host.freePort() }, spec: null };
    }
    // TorchServe's worker wants a number at the end of the socket's name.
    const socket = join(host.runtimeDir, `${this.id}.${9000 + this.starts++}`);
    const port = await host.freePort();
    const values = new Map(Object.entries({ port: String(port), socket }));
    const url = address === null ? null : fill(address, values);
    if (url !== null && url === address && (await host.isListening(url))) {
      throw new BenchtopError(
        `Something already listens at ${url}, so its figures would be taken for those of ${this.id}.\n` +
          'End it, or put {port} into the command and leave out --url.',
      );
    }
    const hasSocket = placeholdersIn([...workers.command, ...Object.values(workers.env)]).includes('socket');
    const readyLine = workers.ready_line ?? needs.readyLine ?? null;
    return {
      endpoint: { ...endpoint, url, port, socket: hasSocket ? socket : null },
      spec: { ...this.commandSpec(values, this.log), readyLine },
    };
  }

  /** The session's command for this worker with its placeholders filled, or else a job's own command as it is. */
  commandSpec(
    given: ReadonlyMap<string, string>,
    log: string,
    own: Pick<CommandRequest, 'gpus' | 'command'> = {},
  ): WorkerSpec {
    const { plan, folder, redact } = this.context;
    const values = new Map([...given, ...this.headValues]);
    const specs = workerCommands(this.context, { index: this.index, launcher: this.launcher ?? [], values, ...own });
    const [head, ...followers] = specs.map((spec) => ({
      ...spec,
      log: join(folder, log),
      // A grid's configurations share one log, so each of them starts with its command.
      heading: plan.verbose || plan.grid ? `$ ${shellWords(spec.argv.map(redact))}` : null,
    }));
    this.log = log;
    return { ...(head as WorkerSpec), followers };
  }

  private async chooseLauncher(): Promise<void> {
    const { plan } = this.context;
    const { launcher } = plan.workers;
    if (this.launcher !== null || launcher.length === 0) return;
    const alone = { ...this.context, plan: { ...plan, workers: { ...plan.workers, command: [] } } };
    const [spec] = workerCommands(alone, { index: this.index, launcher, values: new Map() });
    const trial = await this.tryLauncher(spec as WorkerSpec);
    if (trial !== null) this.launcher = trial.works ? launcher : [];
  }

  /** The ranks of a worker that spans nodes meet at a port of rank 0. */
  private async chooseHead(head: Host): Promise<void> {
    if (this.context.plan.workers.follower_args === undefined) return;
    this.headValues = Object.entries({ head_host: head.address, head_port: String(await head.freePort()) });
  }
}
