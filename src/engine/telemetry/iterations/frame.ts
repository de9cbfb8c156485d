import { isUtf8 } from 'node:buffer';

export const MAX_FRAME_BYTES = 4 * 2 ** 20;

export type Frame = { kind: 'record'; line: string; fields: object } | { kind: 'end' } | { kind: 'malformed' };

/** A record's line is the text as sent, since writing out what was parsed would round large integers. */
export function readFrame(bytes: Buffer): Frame {
  if (bytes.length > MAX_FRAME_BYTES || !isUtf8(bytes)) return { kind: 'malformed' };
  const text = withNulls(bytes.toString().trim());
  const fields = parseObject(text);
  if (fields === null) return { kind: 'malformed' };
  if ('end' in fields && fields.end === true && Object.keys(fields).length === 1) return { kind: 'end' };
  // In valid JSON a line break can only stand between tokens.
  return { kind: 'record', line: text.replace(/[\r\n]\s*/g, ''), fields };
}

/** Python writes `NaN` and `Infinity`, which JSON lacks. */
function withNulls(text: string): string {
  if (!text.includes('NaN') && !text.includes('Infinity')) return text;
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (found) => {
    if (found === '"') inString = !inString;
    return inString || found === '"' || found.startsWith('\\') ? found : 'null';
  });
}

function parseObject(text: string): object | null {
  try {
    return text.startsWith('{') ? (JSON.parse(text) as object) : null;
  } catch {
    return null;
  }
}
