import type { HostStatus } from '../../engine/protocol/hosts.js';
import type { WorkerView } from '../../engine/protocol/snapshot.js';
import { printable } from './cells.js';
import type { Phrase, Style } from './style.js';

export const NODE_STYLES: Record<HostStatus['state'], Style | null> = { up: null, silent: 'warning', lost: 'bad' };

const NAMED_NODES = 2;

/** Returns a phrase for the lost nodes and one for the silent ones, such as "n2 lost" and "3 nodes silent". */
export function nodeTroubles(hosts: readonly HostStatus[] = []): Phrase[] {
  return (['lost', 'silent'] as const).flatMap((state) => {
    const names = hosts.filter((node) => node.state === state).map(({ host }) => printable(host, 20));
    const who = names.length > NAMED_NODES ? `${names.length} nodes` : names.join(',');
    return names.length === 0 ? [] : { text: `${who} ${state}`, style: NODE_STYLES[state] };
  });
}

/** Names a worker's node, and counts its others, as in "n1" and "n1+3". It is empty on one machine. */
export function workerNode({ host = '', hosts = [] }: Pick<WorkerView, 'host' | 'hosts'>): string {
  return `${printable(host, 20)}${hosts.length > 1 ? `+${hosts.length - 1}` : ''}`;
}
