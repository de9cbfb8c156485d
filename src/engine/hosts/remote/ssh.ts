import { shellWords } from '../../util/text.js';
import { type AgentLauncher, agentCommand, envWhere, GPU_VARIABLES } from './agent-command.js';

/** These describe the login to this machine, so a node keeps its own. */
const OF_THE_LOGIN = /^(HOME|USER|LOGNAME|SHELL|HOSTNAME|DISPLAY|TMPDIR|PWD|OLDPWD|TMUX\w*|(SSH|XDG|DBUS|SLURM)_\w+)$/;

/** Starts an agent through the user's own ssh and its configuration. Nobody is there to answer a prompt. */
export function sshLauncher(host: string): AgentLauncher {
  return {
    host,
    argv: ['ssh', '-T', '-o', 'BatchMode=yes', '-o', 'ConnectTimeout=20', '--', host, shellWords(agentCommand())],
    env: process.env,
    forwardedEnv: envWhere((name) => !OF_THE_LOGIN.test(name) && !GPU_VARIABLES.includes(name)),
    isSlurm: false,
    delaysSmallWrites: false,
    advice: `Check that this works without a prompt: ssh ${host} true`,
  };
}
