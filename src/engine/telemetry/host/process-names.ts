import { execFileSync } from 'node:child_process';
import { basename } from 'node:path';
import { readRealUid } from '../../processes/proc.js';
import { orNull, readText } from '../../util/system-files.js';
import { oneLine } from '../../util/text.js';

const INTERPRETER = /^(python|pypy|node|julia|ruby|perl|bash|sh|Rscript)[\d.]*$/;
/** These Python flags take no value. After any other flag, the next word may be anything. */
const PLAIN_FLAG = /^-[uBO]+$/;
const LOOKUP_LIMIT_MS = 500;

const userNames = new Map<number, string>();

export function userOf(pid: number): string | null {
  const uid = readRealUid(pid);
  if (uid === null) return null;
  const name = userNames.get(uid) ?? lookUpUser(uid) ?? String(uid);
  userNames.set(uid, name);
  return name;
}

/** Returns the arguments, separated by NULs. The read blocks while the process is stuck with its memory locked. */
export function readCommandLine(pid: number): string | null {
  // A process that is ending has no arguments left.
  return readText(`/proc/${pid}/cmdline`) || readText(`/proc/${pid}/comm`);
}

/** Returns a name such as "python train.py". The other arguments are dropped, since they may hold secrets. */
export function programAndScript(argv: string[]): string {
  // A process that has set its own title has all its words in the first.
  const [path = '', ...args] = argv.length === 1 ? (argv[0] ?? '').split(' ') : argv;
  const program = basename(path.split(/ -/)[0] ?? '');
  const [first, second] = INTERPRETER.test(program) ? args.filter((word) => !PLAIN_FLAG.test(word)) : [];
  if (first === '-m' && second) return oneLine(`${program} -m ${second}`, 120);
  return oneLine(first && !first.startsWith('-') ? `${program} ${basename(first)}` : program, 120);
}

/** A cluster's users are often in a directory service, which can hang. */
function lookUpUser(uid: number): string | null {
  const entry = orNull(() =>
    execFileSync('getent', ['passwd', String(uid)], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: LOOKUP_LIMIT_MS,
      killSignal: 'SIGKILL',
    }),
  );
  return oneLine(entry?.split(':')[0] ?? '') || null;
}
