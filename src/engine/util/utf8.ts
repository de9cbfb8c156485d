/** Returns an upper bound on a text's UTF-8 length without reading it. A UTF-16 unit takes three bytes at most. */
export function mostUtf8Bytes(text: string): number {
  return 3 * text.length;
}

/** Says whether a text takes no more than `bytes` of UTF-8. Most texts are too short to need measuring. */
export function fitsInBytes(text: string, bytes: number): boolean {
  return mostUtf8Bytes(text) <= bytes || Buffer.byteLength(text) <= bytes;
}
