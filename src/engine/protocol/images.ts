// A row names a local or synthetic image by a URL of benchtop's own. Its bytes are added only as a request is sent.

export type ImageSource = { path: string } | { width: number; height: number; seed: string };

const FILE = 'benchtop:file:';
const SYNTHETIC = /^benchtop:synthetic:(\d{1,4})x(\d{1,4}):(.*)$/;

/** The image types that the APIs take, by the first bytes of their files in Latin-1. */
const SIGNATURES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };
export const SIGNATURE_BYTES = 12;
export const IMAGE_TYPES = 'a PNG, JPEG, GIF or WebP image';

export function imageUrl(source: ImageSource): string {
  return 'path' in source ? FILE + source.path : `benchtop:synthetic:${source.width}x${source.height}:${source.seed}`;
}

/** Returns `null` for an ordinary URL, which is sent as it is. */
export function imageSource(url: string): ImageSource | null {
  if (url.startsWith(FILE)) return { path: url.slice(FILE.length) };
  const [, width, height, seed] = SYNTHETIC.exec(url) ?? [];
  return seed === undefined ? null : { width: Number(width), height: Number(height), seed };
}

/** Returns the media type of an image that starts with these bytes, or `null` if they start none. */
export function mediaType(bytes: Buffer): string | null {
  const start = bytes.toString('latin1', 0, SIGNATURE_BYTES);
  const [name] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
  return name === undefined ? null : `image/${name}`;
}
