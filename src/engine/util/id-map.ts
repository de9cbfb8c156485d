/** A map for ids that count up from 0. With 100,000 of them, an array is several times faster than a `Map`. */
export class IdMap<Item extends { id: number }> {
  private readonly slots: (Item | undefined)[] = [];
  private readonly added: Item[] = [];

  get size(): number {
    return this.added.length;
  }

  get(id: number): Item | undefined {
    return this.slots[id];
  }

  add(item: Item): void {
    this.slots[item.id] = item;
    this.added.push(item);
  }

  /** Returns the items in the order in which they were added. */
  values(): readonly Item[] {
    return this.added;
  }

  inOrderOfIds(): Item[] {
    return this.slots.filter((item) => item !== undefined);
  }
}
