import type { Replica } from '../plan/replicas.js';
import { get } from '../targets/http/probe.js';
import type { ReplicaPages } from '../telemetry/server-monitor.js';
import { COMMON_PATH } from '../telemetry/servers/poller.js';

/** The headers and the API key are meant for `--url`, so a replica gets none of them. */
export function replicaPages({ name, url }: Replica): ReplicaPages {
  const root = new URL(url);
  root.pathname = root.pathname.replace(/(\/prometheus)?\/metrics$/, '');
  return {
    name,
    get: (path, signal) => (path === COMMON_PATH ? get(url, '', {}, signal) : get(root.href, path, {}, signal)),
  };
}
