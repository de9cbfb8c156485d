import { basename } from 'node:path';
import { SHELLS } from '../processes/sigterm-order.js';

const DELEGATORS = ['docker', 'podman', 'nerdctl', 'kubectl', 'sudo', 'doas', 'ssh', 'srun', 'systemd-run'];
const WRAPPERS = ['env', 'nice', 'nohup', 'time', 'timeout', 'stdbuf', 'numactl', 'taskset', 'exec'];

/** The program through which a command hands its work to a process that is not our descendant, if any. */
export function delegatorOf(command: readonly string[] | null): string | null {
  const [program = '', ...rest] = (command ?? []).map((word, index) => (index === 0 ? basename(word) : word));
  if (DELEGATORS.includes(program)) return program;
  if (WRAPPERS.includes(program)) {
    const next = rest.findIndex((word) => !/^(-|\d|\w+=)/.test(word));
    return next < 0 ? null : delegatorOf(rest.slice(next));
  }
  const script = SHELLS.includes(program) ? shellScript(rest) : null;
  const statements = script?.split(/[;&|\n(]+/).map((statement) => statement.trim().split(/\s+/)) ?? [];
  return statements.map((words) => delegatorOf(['env', ...words])).find((found) => found !== null) ?? null;
}

/** The script among a shell's arguments: the word after `-c`, `-lc` and the like. */
export function shellScript(args: readonly string[]): string | null {
  const flag = args.findIndex((word) => /^-[a-zA-Z]*c[a-zA-Z]*$/.test(word));
  return flag < 0 ? null : (args.slice(flag + 1).find((word) => !word.startsWith('-')) ?? null);
}
