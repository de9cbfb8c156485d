import { pickWorker } from '../protocol/snapshot.js';
import type { Session } from '../session/session.js';
import type { TargetHost } from '../targets/target.js';
import type { Endpoint } from '../workers/endpoint.js';
import type { Worker } from '../workers/worker.js';

/** Gives a target its way back to the session, which is made after it. */
export function targetHost(session: () => Session, discovered: (model: string) => void): TargetHost {
  const workerAt = ({ worker }: Endpoint): Worker => pickWorker(session().workers, worker);
  return {
    discovered,
    warn: (warning) => session().warn(warning),
    lost: (endpoint, reason) => {
      const worker = workerAt(endpoint);
      if (worker.endpoint === endpoint) worker.instance?.lose(reason);
    },
    runCommand: ({ sample, attempt, endpoint }, { values, log, keepBytes }) => {
      const worker = workerAt(endpoint);
      return worker.spawn(
        { ...worker.launchSpec.commandSpec(values, log), keepBytes: { stdout: keepBytes } },
        { sample, attempt },
      );
    },
  };
}
