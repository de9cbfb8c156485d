import type { AgentLauncher } from '../../../engine/hosts/remote/agent-command.js';
import { BenchtopError, messageOf } from '../../../engine/util/errors.js';
import type { TopRequest } from '../../state/top.js';
import { controlWorker, showSource } from '../top-screen.js';
import { NodesMonitor } from './nodes-monitor.js';
import type { WatchedNode } from './watched-node.js';

/** Shows `top` for several nodes until the user quits. They stay connected while a session's dashboard is open. */
export async function showNodes(launchers: AgentLauncher[]): Promise<void> {
  const monitor = new NodesMonitor(launchers);
  try {
    await showSource({
      subscribe: (onView) => monitor.subscribe(onView),
      perform: (request) =>
        performOn(
          monitor.nodes.find(({ host }) => host === request.host),
          request,
        ),
    });
  } finally {
    monitor.close();
  }
}

/** The node's agent checks the process's owner and start time, and sends the signal. Nothing is signalled from here. */
async function performOn(node: WatchedNode | undefined, { action, process, session }: TopRequest): Promise<string> {
  if (node?.view().state !== 'up')
    throw new BenchtopError(`The node of process ${process.pid} does not answer, so nothing was done.`);
  const { host, agent } = node;
  const target = { pid: process.pid, start_ticks: process.start_ticks };
  try {
    if (session !== undefined) return await controlWorker(target.pid, await agent.call('isAlive', target), session);
    return `${host}: ${await agent.call('signalProcess', { target, action })}`;
  } catch (error) {
    throw new BenchtopError(`${host}: ${messageOf(error)}`);
  }
}
