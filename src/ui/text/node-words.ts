import type { HostStatus } from '../../engine/protocol/hosts.js';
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

/** Adds up a figure over the GPUs that have it. It is `null` if none has. */
export function totalOf<Key extends string>(gpus: readonly Record<Key, number | null>[], key: Key): number | null {
  const known = gpus.flatMap((gpu): number | never[] => gpu[key] ?? []);
  return known.length === 0 ? null : known.reduce((sum, value) => sum + value);
}

/** Averages a figure over the GPUs that have it. It is `null` if none has. */
export function meanOf<Key extends string>(gpus: readonly Record<Key, number | null>[], key: Key): number | null {
  const total = totalOf(gpus, key);
  return total === null ? null : total / gpus.filter((gpu) => gpu[key] !== null).length;
}
