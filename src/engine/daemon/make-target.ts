import type { Cluster } from '../hosts/cluster/cluster.js';
import { ClusterTarget } from '../hosts/cluster/cluster-target.js';
import type { OwnParts } from '../plan/plan.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Endpoint } from '../protocol/endpoint.js';
import type { Plan } from '../protocol/plan.js';
import { pickWorker } from '../protocol/snapshot.js';
import type { Session } from '../session/session.js';
import { CommandTarget } from '../targets/command/command-target.js';
import { HttpTarget } from '../targets/http/http-target.js';
import { SocketTarget } from '../targets/socket/socket-target.js';
import type { Target, TargetHost } from '../targets/target.js';
import { TorchServeTarget } from '../targets/torchserve/torchserve-target.js';
import type { TokenizeRoute } from '../tokens/tokenizer-process.js';
import { placeholdersIn } from '../util/placeholders.js';
import type { Worker } from '../workers/worker.js';
import type { JobMonitor } from './job-monitor.js';

interface TargetParts {
  plan: Plan;
  own: OwnParts;
  cluster: Cluster | null;
  runtimeDir: string;
}

/** Returns a session's target. On a cluster, the agents send the requests, and a job runs wherever its worker is. */
export function chooseTarget(
  { plan, own, cluster, runtimeDir }: TargetParts,
  host: TargetHost,
  model: () => string | null,
): Target {
  if (own.target) return own.target;
  if (cluster === null || CAPABILITIES[plan.target.kind].processPerSample) return makeTarget(plan, host, model);
  return new ClusterTarget({ plan, cluster, runtimeDir, host, model });
}

/** Makes a target that works from this process, which is the engine or an agent. */
export function makeTarget(
  { target, row_models, workers }: Pick<Plan, 'target' | 'row_models' | 'workers'>,
  host: TargetHost,
  model: () => string | null,
): Target {
  switch (target.kind) {
    case 'openai':
      return new HttpTarget(
        target,
        {
          get name() {
            return model();
          },
          ofRows: row_models,
          inCommand: placeholdersIn(workers.command ?? []).includes('model'),
        },
        host,
      );
    case 'command':
      return new CommandTarget(host);
    case 'socket':
      return new SocketTarget(host);
    case 'torchserve':
      return new TorchServeTarget(target, (workers.gpus[0]?.length ?? 0) > 0, host);
    case 'custom':
      throw new Error('A custom target is made by the program that brings it.');
  }
}

/** Finds the `/tokenize` of a server that can answer now. */
export function findTokenizeRoute({ workers, parts }: Session): TokenizeRoute | null {
  const endpoint = workers.find(({ state, suspended }) => state.phase === 'ready' && !suspended)?.endpoint;
  return (endpoint && parts.target.tokenizeRoute?.(endpoint)) ?? null;
}

/** Gives a target its way back to the session, which is made after it. */
export function targetHost(
  session: () => Session,
  discovered: (model: string) => void,
  monitor: JobMonitor,
): TargetHost {
  const workerAt = ({ worker }: Endpoint): Worker => pickWorker(session().workers, worker);
  return {
    discovered,
    warn: (warning) => session().warn(warning),
    lost: (endpoint, reason) => {
      const worker = workerAt(endpoint);
      if (worker.endpoint === endpoint) worker.instance?.lose(reason);
    },
    runCommand: ({ sample, attempt, endpoint, gpus, row }, { values, log, keepBytes }) => {
      const worker = workerAt(endpoint);
      return worker.spawn(
        {
          ...worker.launchSpec.commandSpec(values, log, { gpus, command: row.command }),
          keepBytes: { stdout: keepBytes },
          watch: monitor.watch,
        },
        { sample, attempt },
        (event) => monitor.treeEvent(sample, event),
        gpus,
      );
    },
  };
}
