import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { SpawnSpec } from '../processes/messages.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { JobCommand } from '../protocol/jobs.js';
import type { ConfigPlan, Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { BenchtopError } from '../util/errors.js';
import { fill, placeholdersIn } from '../util/placeholders.js';
import { shellWords } from '../util/text.js';
import { configValues } from './config-command.js';
import type { Endpoint } from './endpoint.js';
import type { LauncherTrial } from './launcher-trial.js';
import { freePort, isListening } from './ports.js';

/** What a kind of target needs of its workers. */
export interface TargetNeeds {
  /** Where each worker's server listens. A single URL with `{port}` serves for all of them. */
  urls?: string[];
  readyLine?: string;
  /** A folder to put first on `PYTHONPATH`. */
  pythonPath?: string;
}

/** What all workers of a session are started with. */
export interface LaunchContext {
  plan: Plan;
  /** Returns the configuration that the workers are started for. */
  config(): ConfigPlan;
  needs: TargetNeeds;
  folder: string;
  /** The private folder for sockets. */
  runtimeDir: string;
  /** The variables that pin a process to these GPUs. */
  pinning(gpus: number[], inherited: NodeJS.ProcessEnv): Record<string, string>;
  /** Where a worker sends its iteration records, if they are wanted. */
  iterationAddress(worker: string): string | null;
  redact(text: string): string;
}

/** What a job has in place of its worker's GPUs and the session's command. */
export interface OwnLaunch {
  gpus?: number[];
  command?: JobCommand;
}

export interface Placement {
  endpoint: Endpoint;
  /** This is `null` if there is no resident process to start. */
  spec: SpawnSpec | null;
}

/** Decides where one worker listens and how its processes are started. */
export class LaunchSpec {
  readonly id: string;
  /** The log that its newest process writes, relative to the session's folder. */
  log: string | null = null;
  /** This is `null` until the launcher has been tried. */
  private launcher: string[] | null = null;
  private starts = 0;

  constructor(
    private readonly context: LaunchContext,
    private readonly index: number,
    private readonly tryLauncher: (spec: SpawnSpec) => Promise<LauncherTrial>,
  ) {
    this.id = `w${index}`;
    const { workers, target } = context.plan;
    if (workers.command !== null && !CAPABILITIES[target.kind].processPerSample)
      this.log = join(FILES.logs, `${this.id}.log`);
  }

  get gpus(): number[] {
    return this.context.config().gpus[this.index] ?? [];
  }

  async place(): Promise<Placement> {
    const { plan, needs, folder, runtimeDir } = this.context;
    const { workers } = plan;
    const address = needs.urls?.[this.index] ?? needs.urls?.[0] ?? null;
    const endpoint: Endpoint = {
      worker: this.id,
      url: address,
      socket: null,
      port: null,
      remote: workers.command === null,
    };
    if (workers.command === null) return { endpoint, spec: null };
    await this.chooseLauncher();
    if (this.log === null || CAPABILITIES[plan.target.kind].processPerSample) {
      await mkdir(join(folder, FILES.logs, this.id), { recursive: true });
      return { endpoint: { ...endpoint, port: await freePort() }, spec: null };
    }
    // TorchServe's worker wants a number at the end of the socket's name.
    const socket = join(runtimeDir, `${this.id}.${9000 + this.starts++}`);
    const port = await freePort();
    const values = new Map(Object.entries({ port: String(port), socket }));
    const url = address === null ? null : fill(address, values);
    if (url !== null && url === address && (await isListening(url))) {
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
  commandSpec(values: ReadonlyMap<string, string>, log: string, { gpus, command }: OwnLaunch = {}): SpawnSpec {
    const { plan, folder, redact } = this.context;
    const words = [...(this.launcher ?? []), ...(command ? [] : (plan.workers.command ?? []))];
    const filled = this.specFor(words, values, gpus, command);
    const spec: SpawnSpec = command
      ? {
          ...filled,
          argv: [...filled.argv, ...command.argv],
          cwd: command.cwd,
          env: { ...command.env, ...filled.env },
          extendEnv: false,
        }
      : filled;
    this.log = log;
    // A grid's configurations share one log, so each of them starts with its command.
    return {
      ...spec,
      log: join(folder, log),
      heading: plan.verbose || plan.grid ? `$ ${shellWords(spec.argv.map(redact))}` : null,
    };
  }

  /** Returns what a start would run, leaving the placeholders that only a start can fill. */
  preview(values: ReadonlyMap<string, string>, gpus?: number[]): SpawnSpec {
    const { launcher, command } = this.context.plan.workers;
    return this.specFor([...launcher, ...(command ?? [])], values, gpus);
  }

  private async chooseLauncher(): Promise<void> {
    const { launcher } = this.context.plan.workers;
    if (this.launcher !== null || launcher.length === 0) return;
    const trial = await this.tryLauncher(this.specFor(launcher, new Map()));
    if (trial !== null) this.launcher = trial.works ? launcher : [];
  }

  private specFor(
    words: string[],
    extra: ReadonlyMap<string, string>,
    gpus: number[] = this.gpus,
    added?: JobCommand,
  ): SpawnSpec {
    const { workers } = this.context.plan;
    const inherited = added?.env ?? process.env;
    // `--env` belongs to the session's own command, whose placeholders an added command has no values for.
    const variables = added ? {} : workers.env;
    const { pythonPath } = this.context.needs;
    const iterations = this.context.iterationAddress(this.id);
    const own = { worker: this.id, iteration_address: iterations ?? '' };
    const values = new Map([...extra, ...configValues(this.context.config(), gpus), ...Object.entries(own)]);
    const env: Record<string, string> = {
      // Python holds back its output when that is a pipe, and TensorFlow floods it.
      PYTHONUNBUFFERED: inherited.PYTHONUNBUFFERED ?? '1',
      TF_CPP_MIN_LOG_LEVEL: inherited.TF_CPP_MIN_LOG_LEVEL ?? '1',
      ...(iterations === null ? {} : { BENCHTOP_ITERATION_ADDRESS: iterations }),
      ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, fill(value, values)])),
      ...(gpus.length > 0 ? this.context.pinning(gpus, inherited) : {}),
    };
    if (pythonPath !== undefined)
      env.PYTHONPATH = [pythonPath, env.PYTHONPATH ?? process.env.PYTHONPATH].filter(Boolean).join(delimiter);
    return { argv: words.map((word) => fill(word, values)), env, cwd: workers.cwd, log: null };
  }
}
