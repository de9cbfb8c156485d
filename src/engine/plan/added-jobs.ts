import { BadRow, columnNamedBy } from '../datasets/columns.js';
import { LINE_COLUMN } from '../datasets/grid.js';
import type { AddedJob } from '../load/job-list.js';
import type { Row } from '../protocol/dataset.js';
import type { JobCommand, JobRequest } from '../protocol/jobs.js';
import type { Warning } from '../protocol/report.js';
import { REDACTED } from '../secrets/redactor.js';
import { UsageError } from '../util/errors.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine, shellWords } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { checkProgram } from './check-command.js';
import { isDefaultQueue } from './default-queue.js';
import { checkJobFits } from './gpu-needs.js';
import { parseGrid } from './grid-flag.js';
import { jobRows } from './job-rows.js';
import type { Settings } from './options.js';
import type { Prepared } from './plan.js';
import { findSecrets } from './secrets.js';

/** Turns requests for jobs into rows, and keeps their secrets out of what is stored. */
export class AddedJobs {
  /** Most jobs come with the same secrets, so each set of them is kept once. */
  private readonly redactors = new Map<string, (text: string) => string>();

  constructor(private readonly prepared: Prepared) {}

  readonly redact = (text: string): string => [...this.redactors.values()].reduce((safe, each) => each(safe), text);

  /** Checks a new request, and throws if the session cannot run it. */
  readonly accept = (request: JobRequest): AddedJob => {
    const { job } = request;
    const stored = 'command' in job ? { ...request, job: { command: this.withoutSecrets(job.command) } } : request;
    if ('command' in job) checkProgram({ command: job.command.argv, cwd: job.command.cwd, env: job.command.env });
    const row = { ...this.rowOf(stored), ...('command' in job && { command: job.command }) };
    this.checkFits(row);
    return { row, stored };
  };

  /** Rebuilds a stored job. A secret variable comes from this process's environment, if that has it. */
  restore(stored: JobRequest): AddedJob & { missing: string[] } {
    const row = this.rowOf(stored);
    if (!('command' in stored.job)) return { row, stored, missing: [] };
    const { command } = stored.job;
    const hidden = Object.keys(command.env).filter((name) => command.env[name]?.includes(REDACTED));
    const entries = Object.entries(command.env).map(([name, value]) => [
      name,
      hidden.includes(name) ? process.env[name] : value,
    ]);
    const restored = { ...command, env: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) };
    this.withoutSecrets(restored);
    return { row: { ...row, command: restored }, stored, missing: hidden.filter((name) => !(name in restored.env)) };
  }

  /** Says why a restored job cannot run with the session's present GPUs, or returns `null` if it can. */
  misfitOf({ row }: AddedJob): string | null {
    try {
      this.checkFits(row);
      return null;
    } catch (error) {
      if (error instanceof UsageError) return oneLine(error.message, 300);
      throw error;
    }
  }

  private checkFits(row: Row): void {
    const { plan, gpuDevices } = this.prepared;
    const { gpus, memory_mb: memoryMb } = row.need ?? {};
    if (plan.gpu_pool) checkJobFits('The job', plan.gpu_pool, gpuDevices, row);
    else if (memoryMb || (gpus !== undefined && gpus !== plan.workers.gpus[0]?.length))
      throw new UsageError(
        gpuDevices.length === 0
          ? 'The job can never start: it asks for GPUs, and this session has none.\nLeave out --gpus-per-job and --gpu-memory.'
          : 'Each worker of this session has fixed GPUs, so a job cannot ask for its own.\nAdd it to a session that was started with --wait.',
      );
  }

  private rowOf({ job, need }: JobRequest): Row {
    if ('command' in job) return { input: { command: shellWords(job.command.argv) }, need };
    const { plan, secrets, dataset } = this.prepared;
    if (isDefaultQueue(plan.workers) || secrets.settings.commands !== undefined)
      throw new UsageError(
        'This session has no command to take values.\nGive the job its own: benchtop add -- COMMAND',
      );
    const { input, words = {} } = dataset.rowFor(0).row;
    const needed = Object.keys(words).map(columnOf);
    const known = [...new Set([...Object.keys(isRecord(input) ? input : {}), ...needed])];
    checkValues(job.values, { known, needed }, secrets.settings);
    if (known.length === 0) return { input: null, need };
    const { line, ...others } = job.values;
    const values = '' in words && line !== undefined ? { '': line, ...others } : job.values;
    const value = typeof input === 'string' ? line : job.values;
    try {
      return {
        ...(jobRows(secrets.settings).make({ line: 0, value, words: () => values }, () => undefined) as Row),
        need,
      };
    } catch (error) {
      throw error instanceof BadRow ? new UsageError(`The job cannot be added: ${error.message}`) : error;
    }
  }

  private withoutSecrets({ argv, cwd, env }: JobCommand): JobCommand {
    const entries = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const { settings, redact } = findSecrets({ command: argv, env: entries }, {});
    const [safeArgv = [], safeEntries = []] = [settings.command, settings.env];
    const secrets = [...argv, ...entries].filter((text, index) => text !== [...safeArgv, ...safeEntries][index]);
    if (secrets.length > 0) this.redactors.set(secrets.join('\0'), redact);
    const safeEnv = Object.keys(env).map((name, index) => [name, safeEntries[index]?.slice(name.length + 1) ?? '']);
    return { argv: safeArgv, cwd, env: Object.fromEntries(safeEnv) };
  }
}

export function missingSecretsWarning(names: string[]): Warning {
  return {
    code: 'secrets_missing',
    message: `Some added jobs run without ${oneLine(names.join(', '))}, because secrets are not stored. Export them before you continue a session or add to an ended one.`,
  };
}

/** Refuses the values of `--set` unless they give one value to each name that is needed, and none to an unknown name. */
function checkValues(
  values: Record<string, string>,
  { known, needed }: { known: string[]; needed: string[] },
  { grid = [] }: Settings,
): void {
  const given = Object.keys(values);
  const isAmong = (names: string[], name: string): boolean =>
    names.some((each) => each.toLowerCase() === name.toLowerCase());
  const unknown = given.find((name) => !isAmong(known, name));
  if (unknown !== undefined)
    throw new UsageError(
      `The session's command has no value called "${oneLine(unknown, 40)}".${didYouMean(unknown, known)}\n` +
        (known.length === 0 ? 'It takes none. Leave out --set.' : `Its values are: ${oneLine(known.join(', '))}`),
    );
  const list = parseGrid(grid).find(({ name }) => /,|^\d+\.\.\d+$/.test(values[name] ?? ''));
  if (list !== undefined)
    throw new UsageError(
      `--set gives ${list.name} one value.\nFor several, write: --grid ${list.name}=${oneLine(values[list.name] ?? '')}`,
    );
  const missing = needed.filter((name) => !isAmong(given, name));
  if (missing.length > 0)
    throw new UsageError(`The job needs more values.\nAdd: ${missing.map((name) => `--set ${name}=…`).join(' ')}`);
}

/** Returns the name under which `--set` gives the value of a placeholder. */
function columnOf(placeholder: string): string {
  return placeholder === '' ? LINE_COLUMN : columnNamedBy(placeholder);
}
