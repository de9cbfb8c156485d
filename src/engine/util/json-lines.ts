import type { Readable } from 'node:stream';

export function onLines(stream: Readable, maxLength: number, onLine: (line: string) => void): void {
  let open = '';
  stream.setEncoding('utf8').on('data', (piece: string) => {
    const parts = piece.split('\n');
    const last = parts.pop() ?? '';
    for (const part of parts) {
      const line = open + part;
      open = '';
      if (!stream.destroyed && line.trim() !== '') onLine(line);
    }
    open += last;
    if (open.length > maxLength) stream.destroy(new Error(`a line is longer than ${maxLength} characters`));
  });
}

/** Python's json.dumps writes NaN and Infinity, which JSON does not have. */
export function withoutNonFinite(json: string): string {
  if (!json.includes('NaN') && !json.includes('Infinity')) return json;
  let quoted = false;
  return json.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
    if (token === '"') quoted = !quoted;
    return quoted || token === '"' || token.startsWith('\\') ? token : 'null';
  });
}
