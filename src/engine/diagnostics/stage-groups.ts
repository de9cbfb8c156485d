import { describeLoad, type Load } from '../protocol/report.js';

/** A `continue` cuts a step in two stages, which are one measurement and have the same name here. */
export function partOf({ step, load }: { step: number; load: Load }): string {
  return `${step} ${describeLoad(load)}`;
}

export function groupsOf<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}
