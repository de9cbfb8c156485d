/**
 * Holds a value for each sample in flight, in the order of their issue. A plain `Map` would keep ended samples alive
 * until the next full garbage collection: V8 links each table that a map has outgrown to the next, with its values still
 * in it. Here such a table holds only empty slots.
 */
export class InFlightMap<Value extends object> {
  private readonly slots = new Map<number, { value: Value | undefined }>();

  get size(): number {
    return this.slots.size;
  }

  has(sample: number): boolean {
    return this.slots.has(sample);
  }

  get(sample: number): Value | undefined {
    return this.slots.get(sample)?.value;
  }

  set(sample: number, value: Value): void {
    this.slots.set(sample, { value });
  }

  delete(sample: number): void {
    const slot = this.slots.get(sample);
    if (slot !== undefined) slot.value = undefined;
    this.slots.delete(sample);
  }

  keys(): IterableIterator<number> {
    return this.slots.keys();
  }

  *[Symbol.iterator](): Generator<[sample: number, value: Value]> {
    for (const [sample, { value }] of this.slots) if (value !== undefined) yield [sample, value];
  }

  *values(): Generator<Value, undefined> {
    for (const { value } of this.slots.values()) if (value !== undefined) yield value;
  }
}
