import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type Box, fixture } from '../../../support/box.js';

/** Debian's python3-zmq is for this Python, whichever comes first on the PATH. */
export const SENDER = ['/usr/bin/python3', fixture('iteration-sender.py')] as const;

/** Starts a real pyzmq sender, which the box ends if it is left over. */
export function startSender(box: Box, address: string, count: number | 'endless', name = 'a') {
  const child = spawn(SENDER[0], [SENDER[1], address, String(count), name], {
    env: box.env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return { child, sent: once(child.stdout, 'data'), exited: once(child, 'exit') };
}

/** Throws unless every line is whole JSON. */
export function readRecords(file: string) {
  const lines = readFileSync(file, 'utf8').split('\n');
  if (lines.pop() !== '') throw new Error('The last line is not whole.');
  return lines.map((line) => JSON.parse(line));
}

/** How many records there are, and the first that is out of place. */
export function sequence(records: { iter: number }[]) {
  return { count: records.length, stray: records.find(({ iter }, index) => iter !== index) ?? null };
}
