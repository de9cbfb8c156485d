import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Box } from './box.js';

/** The host is the last argument but one. */
const SSH = `#!/bin/sh
while [ $# -gt 2 ]; do shift; done
login="$(dirname "$0")/$1.login"
if [ -f "$login" ]; then . "$login"; fi
exec sh -c "$2"
`;

export interface LocalSsh {
  /** Sets the shell code that each later login to a host runs first. It can export variables, wait, or fail. */
  onLogin(host: string, script: string): void;
}

/** Puts an `ssh` on the box's PATH that runs its command on this machine, whichever host is named. */
export function useLocalSsh(box: Box): LocalSsh {
  const folder = join(box.dir, 'local-ssh');
  mkdirSync(folder);
  writeFileSync(join(folder, 'ssh'), SSH, { mode: 0o755 });
  box.env.PATH = [folder, box.env.PATH].join(delimiter);
  return { onLogin: (host, script) => writeFileSync(join(folder, `${host}.login`), `${script}\n`) };
}
