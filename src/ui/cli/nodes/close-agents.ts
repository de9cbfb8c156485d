import type { AgentConnection } from '../../../engine/hosts/remote/agent-connection.js';

const CLOSE_WAIT_MS = 3000;

/**
 * Closes the agents as a command's last step. A silent node would keep this process alive for half a minute, so the
 * process exits after a short wait. That closes the agent's input, which ends it too.
 */
export function closeAgents(agents: AgentConnection[]): void {
  for (const agent of agents) void agent.close();
  setTimeout(() => process.exit(), CLOSE_WAIT_MS).unref();
}
