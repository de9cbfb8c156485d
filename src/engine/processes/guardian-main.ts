// This is the guardian process. It outlives its owner just long enough to end everything that it started.
import { becomeSubreaper } from './libc.js';
import type { GuardianEvent, GuardianRequest } from './messages.js';
import { KILL_GRACE_MS } from './signals.js';
import { TreeSupervisor } from './tree-supervisor.js';

const MAX_UNSENT = 32;

let unsent = 0;
let closing = false;
const supervisor = new TreeSupervisor(
  Number(process.argv[2]),
  Number(process.argv[3] ?? KILL_GRACE_MS),
  becomeSubreaper(),
  {
    notify(event) {
      // Trees that end because the guardian is closing are not reported, so the owner sees them as lost.
      if (closing || !process.connected) return;
      unsent++;
      // The callback also swallows the error of an owner that has just died.
      process.send?.(event, () => unsent--);
    },
    isBackedUp: () => unsent > MAX_UNSENT,
  },
);

function close(): void {
  if (closing) return;
  closing = true;
  // The timer keeps the process alive while nothing else does.
  setInterval(() => supervisor.reap(), 100);
  void supervisor.close().finally(() => process.exit());
}

process.on('message', (request: GuardianRequest) => {
  if (request.op === 'ping') process.send?.({ event: 'pong' } satisfies GuardianEvent, () => undefined);
  else if (request.op === 'close') close();
  else void supervisor.handle(request);
});
process.on('SIGCHLD', () => supervisor.reap());
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, close);
process.stderr.on('error', () => undefined);
process.on('uncaughtException', (error) => {
  console.error(error);
  process.exitCode = 1;
  close();
});
if (!process.connected) close();
