import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { becomeSubreaper, readLockLimit } from '../../../engine/processes/libc.js';
import { readProcess } from '../../../engine/processes/proc.js';
import { makeTreeTag, newSessionTag, withTreeTag } from '../../../engine/processes/tags.js';
import type { Finding } from './finding.js';

/** Leaves an orphan, which ends by itself once its pipe closes. */
const ORPHAN = '{ read -r line <&3; } >/dev/null & echo $!';

/** Creates an orphaned process, as a careless worker would, and checks that it can still be found. */
export async function checkTrees(): Promise<Finding[]> {
  becomeSubreaper();
  const tag = makeTreeTag(newSessionTag(), 0);
  const shell = withTreeTag(tag, () =>
    spawn('/bin/sh', ['-c', ORPHAN], { stdio: ['ignore', 'pipe', 'ignore', 'pipe'] }),
  );
  const [[output]] = await Promise.all([shell.stdout ? once(shell.stdout, 'data') : [''], once(shell, 'exit')]);
  const pid = Number(String(output));
  const adopted = readProcess(pid)?.parent === process.pid;
  const tagged = readLockLimit(pid) === BigInt(tag);
  shell.stdio[3]?.destroy();
  return [
    adopted
      ? { subject: 'subreaper', verdict: 'ok', seen: 'an orphaned process was adopted' }
      : {
          subject: 'subreaper',
          verdict: 'warn',
          seen: 'an orphaned process was not adopted',
          advice:
            "Workers' orphans are found only by their tags. After a session, look for leftovers with benchtop top.",
        },
    tagged
      ? { subject: 'tree tags', verdict: 'ok', seen: 'an orphaned process kept its tag' }
      : {
          subject: 'tree tags',
          verdict: 'warn',
          seen: 'RLIMIT_LOCKS cannot carry the tags, so the variable BENCHTOP_TREE is used',
          advice:
            'A process that clears its environment and loses its parent may escape a pause. Avoid env -i in workers.',
        },
  ];
}
