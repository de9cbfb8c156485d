import { UsageError } from '../util/errors.js';
import type { Settings } from './options.js';

/** A server behind a router. Its URL may hold a secret, so only its name is stored. */
export interface Replica {
  name: string;
  /** The address of its page of metrics. */
  url: string;
}

export function planReplicas(settings: Settings): Replica[] {
  const replicas = [...new Set(settings['metrics-url']?.map(pageOf))].map((url) => {
    const { host, pathname } = new URL(url);
    return { name: host + pathname.replace(/\/metrics$/, ''), url };
  });
  const shared = replicas.find(({ name }, index) => replicas.findIndex((other) => other.name === name) < index);
  return shared ? replicas.map((each, index) => ({ ...each, name: `${each.name} (${index + 1})` })) : replicas;
}

function pageOf(written: string): string {
  const url = URL.parse(/^\w+:\/\//.test(written) ? written : `http://${written}`);
  if (url === null || !['http:', 'https:'].includes(url.protocol) || url.username || url.password)
    throw new UsageError(
      '--metrics-url takes an address such as http://replica-1:8000/metrics, without a user or password.\nCorrect it, or leave it out.',
    );
  url.pathname = url.pathname.replace(/\/+$/, '').replace(/^(\/v1)?\/?$/, '/metrics');
  return url.href;
}
