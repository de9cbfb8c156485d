/** A blob as the driver returns it. */
export type Blob = ArrayBuffer | Buffer | null;

export function bytesOf(blob: Blob): Buffer {
  return Buffer.isBuffer(blob) ? blob : Buffer.from(blob ?? new ArrayBuffer(0));
}

export function doublesOf(blob: Blob): Float64Array {
  // The copy is aligned for doubles.
  return new Float64Array(Uint8Array.from(bytesOf(blob)).buffer);
}
