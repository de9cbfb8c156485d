// This is the agent, which srun or ssh starts on a node. With the path of a control socket, it only relays to that.
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { adoptClock } from '../../util/clock.js';
import { EXIT } from '../../util/errors.js';
import { isRuntimeDir } from '../../util/runtime-dir.js';
import { Agent } from './agent.js';
import { openNode } from './open-node.js';

const socketPath = process.argv.slice(2).find((word) => word !== '__agent');

function relay(path: string): void {
  if (!isRuntimeDir(dirname(path))) process.exit(EXIT.failed);
  const socket = connect(path).on('error', () => undefined);
  process.stdin.pipe(socket).pipe(process.stdout);
  socket.on('close', () => process.stdin.destroy());
}

function serve(): void {
  // The engine knows how this node's monotonic clock relates to the session's.
  adoptClock(0);
  const agent = new Agent(process.stdin, process.stdout, openNode);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'])
    process.on(signal, () => agent.leave(`its agent got ${signal}`));
  process.stderr.on('error', () => undefined);
  process.on('uncaughtException', (error) => agent.leave(`its agent failed inside: ${error.message}`));
  void agent.closed.then(() => setImmediate(() => process.exit()));
}

if (socketPath === undefined) serve();
else relay(socketPath);
