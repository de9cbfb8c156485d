import { delimiter } from 'node:path';
import type { Host } from '../../hosts/host.js';
import { LocalHost } from '../../hosts/local-host.js';
import { envWhere } from '../../hosts/node-env.js';
import { type AgentSettings, MAX_UNASKED_GRACE_MS } from '../../hosts/remote/messages.js';
import { Guardian } from '../../processes/guardian.js';
import { KILL_GRACE_MS } from '../../processes/signals.js';
import type { ReadingOptions } from '../../telemetry/sampler/readings.js';
import { ResourceSampler } from '../../telemetry/sampler/sampler.js';
import { makeRuntimeDir, removeRuntimeDir } from '../../util/runtime-dir.js';

/** These describe the agent's own step. Training frameworks would take them for the layout of the worker's ranks. */
const SLURM_LAYOUT =
  /^SLURM_(NTASKS\w*|NPROCS|PROCID|LOCALID|NODEID|GTIDS|NNODES|JOB_NUM_NODES|(JOB_)?NODELIST|TASKS_PER_NODE|STEP\w*)$/;

/** The machine that an agent serves. */
export interface ServedNode {
  host: Host;
  guardian: Pick<Guardian, 'gone' | 'outputTaken'>;
  close(): Promise<void>;
}

/** Starts this machine's guardian and sampler for an engine elsewhere. */
export function openNode({ env, graceMs, sampler }: AgentSettings, listeners: ReadingOptions): ServedNode {
  // The node's own folders stay on the PATH, in case it has its programs in other places.
  const PATH = [env.PATH, process.env.PATH].filter(Boolean).join(delimiter);
  Object.assign(process.env, env, { PATH });
  for (const name of Object.keys(envWhere((each) => SLURM_LAYOUT.test(each)))) delete process.env[name];
  const runtimeDir = makeRuntimeDir();
  const guardian = new Guardian(null, Math.min(graceMs ?? KILL_GRACE_MS, MAX_UNASKED_GRACE_MS));
  const host = new LocalHost(runtimeDir, new ResourceSampler({ ...sampler, ...listeners }), guardian);
  return { host, guardian, close: () => host.close().finally(() => removeRuntimeDir(runtimeDir)) };
}
