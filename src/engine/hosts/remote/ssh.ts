import { shellWords } from '../../util/text.js';
import { portableEnv } from '../node-env.js';
import { type AgentLauncher, agentCommand } from './agent-command.js';

/** Starts an agent through the user's own ssh and its configuration. Nobody is there to answer a prompt. */
export function sshLauncher(host: string): AgentLauncher {
  return {
    host,
    argv: ['ssh', '-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=20', '--', host, shellWords(agentCommand())],
    env: process.env,
    forwardedEnv: portableEnv(process.env),
    isSlurm: false,
    delaysSmallWrites: false,
    advice: `Check that this works without a prompt: ssh ${host} true`,
  };
}
