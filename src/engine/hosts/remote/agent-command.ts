import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { entryPoint, packageVersion } from '../../util/package-files.js';

/** A shell exits with this code if it cannot find a program. */
export const COMMAND_NOT_FOUND = 127;

const START = `if [ -x "$0" ] && [ -f "$1" ]; then exec "$0" "$@"; fi; shift; exec benchtop __agent "$@"`;

/** How the agent is started on one node. */
export interface AgentLauncher {
  host: string;
  argv: string[];
  env: NodeJS.ProcessEnv;
  /** The variables that the node would not get otherwise. */
  forwardedEnv: NodeJS.ProcessEnv;
  isSlurm: boolean;
  /** The link holds back a small packet until the one before it has been acknowledged. */
  delaysSmallWrites: boolean;
  /** What to check if the node cannot be reached. */
  advice: string;
}

/** Starts this installation's agent if the node has it at the same path, and else the one on the node's PATH. */
export function agentCommand(...args: string[]): string[] {
  return ['sh', '-c', START, process.execPath, entryPoint('agent'), ...args];
}

/** Two builds with one version number may still differ in their messages, so this names the agent's code too. */
export function agentVersion(): string {
  const digest = createHash('sha256')
    .update(readFileSync(entryPoint('agent')))
    .digest('hex');
  return `${packageVersion()} (build ${digest.slice(0, 8)})`;
}
