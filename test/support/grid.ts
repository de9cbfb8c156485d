import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Box, fixture } from './box.js';

/** The end of a command line that starts `config-server.mjs`. */
export function configServer(slots: string | number = '{slots}', ms = 20) {
  return ['--', process.execPath, fixture('config-server.mjs'), '--port', '{port}', '--slots', slots, '--ms', ms];
}

/** The starts and the requests that the servers of a box have logged. */
export function seenBy(box: Box) {
  const lines = readFileSync(join(box.dir, 'seen.jsonl'), 'utf8').trimEnd().split('\n');
  const all = lines.map((line) => JSON.parse(line));
  return { starts: all.filter(({ started }) => started), requests: all.filter(({ started }) => !started) };
}
