import { delimiter } from 'node:path';
import type { Host } from '../../hosts/host.js';
import { LocalHost } from '../../hosts/local-host.js';
import { type AgentSettings, MAX_UNASKED_GRACE_MS } from '../../hosts/remote/messages.js';
import { Guardian } from '../../processes/guardian.js';
import { KILL_GRACE_MS } from '../../processes/signals.js';
import type { ReadingOptions } from '../../telemetry/sampler/readings.js';
import { ResourceSampler } from '../../telemetry/sampler/sampler.js';
import { makeRuntimeDir, removeRuntimeDir } from '../../util/runtime-dir.js';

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
  const runtimeDir = makeRuntimeDir();
  const guardian = new Guardian(null, Math.min(graceMs ?? KILL_GRACE_MS, MAX_UNASKED_GRACE_MS));
  const host = new LocalHost(runtimeDir, new ResourceSampler({ ...sampler, ...listeners }), guardian);
  return { host, guardian, close: () => host.close().finally(() => removeRuntimeDir(runtimeDir)) };
}
