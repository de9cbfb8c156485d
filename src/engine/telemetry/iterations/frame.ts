import { isUtf8 } from 'node:buffer';
import { withoutNonFinite } from '../../util/json-lines.js';
import { orNull } from '../../util/system-files.js';

export const MAX_FRAME_BYTES = 4 * 2 ** 20;

type Frame = { kind: 'record'; line: string; fields: object } | { kind: 'end' } | { kind: 'malformed' };

/** A record's line is the text as sent, since writing out what was parsed would round large integers. */
export function readFrame(bytes: Buffer): Frame {
  if (bytes.length > MAX_FRAME_BYTES || !isUtf8(bytes)) return { kind: 'malformed' };
  const text = withoutNonFinite(bytes.toString().trim());
  const fields = text.startsWith('{') ? orNull(() => JSON.parse(text) as object) : null;
  if (fields === null) return { kind: 'malformed' };
  if ('end' in fields && fields.end === true && Object.keys(fields).length === 1) return { kind: 'end' };
  // In valid JSON a line break can only stand between tokens.
  return { kind: 'record', line: text.replace(/[\r\n]\s*/g, ''), fields };
}
