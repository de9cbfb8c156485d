// Draws a different full screen every millisecond, and throws on any key. It records a stall in the file that it is given.
import { appendFileSync } from 'node:fs';
import { createElement } from 'react';
import { useKeys } from '../../src/ui/hooks/use-terminal.js';
import { mount } from '../../src/ui/terminal/mount.js';
import { Tty } from '../../src/ui/terminal/terminal.js';

const record = (line: string): void => appendFileSync(process.argv[2] ?? '', `${line}\n`);
let count = 0;
let skipped = 0;

function BrokenKeys() {
  useKeys(() => {
    throw new Error('a bug');
  });
  return null;
}

const terminal = new Tty().on('lost', () => process.exit(0));
setInterval(() => {
  count++;
  skipped = Reflect.get(terminal, 'writer').stalled ? skipped + 1 : 0;
  if (skipped === 200) record(`stalled at ${count - skipped}`);
  // Each frame has a colour of its own, so that the painter sends all of it.
  const row = `\x1b[38;2;0;${(count >> 8) % 256};${count % 256}m${`frame ${count} `.padEnd(70, '.')}\x1b[39m`;
  terminal.show(Array(20).fill(row).join('\n'));
}, 1);
await mount(createElement(BrokenKeys), terminal);
