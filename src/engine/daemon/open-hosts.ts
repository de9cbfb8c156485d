import { Cluster } from '../hosts/cluster/cluster.js';
import type { Hosts } from '../hosts/host.js';
import { LocalHost } from '../hosts/local-host.js';
import { sshLauncher } from '../hosts/remote/ssh.js';
import { Allocation } from '../hosts/slurm/allocation.js';
import { requestAllocation } from '../hosts/slurm/salloc.js';
import { assumedNodes } from '../plan/assumed-nodes.js';
import { clusterFlagOf } from '../plan/cluster-options.js';
import { wantsGpus } from '../plan/gpus.js';
import type { Launch } from '../plan/launch.js';
import { openSessionSampler, sessionSampling } from '../plan/open-sampler.js';
import { type OwnParts, type Prepared, type PrepareOptions, prepare } from '../plan/plan.js';
import { targetKind } from '../plan/target-kind.js';
import type { WorkersPlan } from '../protocol/plan.js';
import type { ReadingOptions } from '../telemetry/sampler/readings.js';
import { messageOf, UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { STOP_GRACE_MS } from '../workers/worker.js';

export interface OpenedHosts {
  hosts: Hosts;
  /** This is the same object, if the session is on several machines. */
  cluster: Cluster | null;
  /** How a plan is made for these hosts. */
  planning: PrepareOptions;
}

export interface HostsRequest extends ReadingOptions {
  launch: Launch;
  runtimeDir: string;
  own: OwnParts;
  /** Throws if the session cannot go on with this plan. */
  check(prepared: Prepared): unknown;
  /** Tells the user what the start is waiting for. */
  say(text: string): void;
}

/** Opens the hosts that the settings name, which may mean a long wait for Slurm. */
export async function openHosts(request: HostsRequest): Promise<OpenedHosts> {
  const { launch, runtimeDir, workerOf, onReading } = request;
  const { settings } = launch;
  if (clusterFlagOf(settings) === undefined) {
    const hosts = new LocalHost(runtimeDir, openSessionSampler(launch, runtimeDir, { workerOf, onReading }));
    return { hosts, cluster: null, planning: { reserve: (device) => hosts.reservations.take(device) } };
  }
  // A mistake in the flags must not show only after hours in Slurm's queue.
  if (settings.salloc) await checkWithoutNodes(request);
  const allocation = await openAllocation(request);
  const launchers = await (allocation?.launchers() ?? Promise.resolve((settings.hosts ?? []).map(sshLauncher))).catch(
    async (error: unknown) => {
      await allocation?.release();
      throw error;
    },
  );
  const options = { allocation, onReading, graceMs: settings.grace ?? null, sampler: sessionSampling(settings) };
  const cluster = await Cluster.connect(launchers, { ...options, runsJobs: targetKind(settings) === 'command' });
  if (allocation)
    request.say(`Slurm job ${allocation.id} has ${oneLine(cluster.nodes.map(({ name }) => name).join(', '), 200)}.`);
  const managed = (wantsGpus(settings) && (await allocation?.managedNodes())) || [];
  const nodes = cluster.nodes.map(({ name, env, sampler }) => {
    const isGranted = Object.values(env).some((value) => value && value !== 'NoDevFiles');
    return { name, env, inventory: sampler.listing, lacksGrant: managed.includes(name) && !isGranted };
  });
  const planning = {
    cluster: { nodes, reservations: cluster.reservations },
    findProgram: (workers: WorkersPlan) => findOnNodes(cluster, workers),
  };
  return { hosts: cluster, cluster, planning };
}

async function checkWithoutNodes({ launch, own, check }: HostsRequest): Promise<void> {
  const options = { cluster: assumedNodes(launch.settings), findProgram: () => undefined };
  const prepared = await prepare(
    launch,
    async () => ({ kind: 'unavailable', reason: 'no node has been asked' }),
    own,
    options,
  );
  try {
    check(prepared);
  } finally {
    prepared.dataset.close();
  }
}

function openAllocation({ launch: { settings }, runtimeDir, say }: HostsRequest): Promise<Allocation> | null {
  const graceMs = settings.grace ?? STOP_GRACE_MS;
  if (settings.salloc) return requestAllocation({ args: settings.salloc, runtimeDir, graceMs, say });
  if (!settings.slurm) return null;
  if (Number(process.env.SLURM_STEP_NUM_TASKS) > 1)
    throw new UsageError(
      'srun has started benchtop several times, and each would run the whole session.\nLeave out srun: benchtop starts its own steps.',
    );
  return Allocation.open(process.env.SLURM_JOB_ID, graceMs);
}

async function findOnNodes(cluster: Cluster, { command, cwd, env, hosts = [] }: WorkersPlan): Promise<void> {
  const findOn = (host: string): Promise<void> =>
    cluster
      .get(host)
      .agent.call('checkProgram', { command, cwd, env })
      .catch((error: unknown) => Promise.reject(new UsageError(`On ${host}: ${messageOf(error)}`)));
  await Promise.all([...new Set(hosts.flat())].map(findOn));
}
