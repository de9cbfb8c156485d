import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { logoutWarning } from '../../../engine/daemon/logout.js';
import { formatInteger } from '../../../engine/util/format.js';
import { packageFile } from '../../../engine/util/package-files.js';
import { openFileLimit } from '../../../engine/util/system-files.js';
import { oneLine } from '../../../engine/util/text.js';
import type { Finding } from './finding.js';

const ENOUGH_OPEN_FILES = 16_384;
const LIBRARIES = [
  { name: 'koffi', needed: true, job: 'calls the C library', trial: "lib.load(null).func('int getpid()')()" },
  { name: 'libsql', needed: true, job: 'opens a database', trial: "new lib(':memory:').exec('CREATE TABLE t (a)')" },
  { name: 'zeromq', needed: false, job: 'opens a socket', trial: 'new lib.Pull().close()' },
];

export function checkNode(node: string = process.versions.node): Finding {
  const least: string = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).engines.node.replace('>=', '');
  return node.localeCompare(least, 'en', { numeric: true }) >= 0
    ? { subject: 'Node.js', verdict: 'ok', seen: node }
    : { subject: 'Node.js', verdict: 'fail', seen: `${node} is too old`, advice: `Install ${least} or newer.` };
}

/** Loads each library in its own process, because a binary built for another system can crash its loader. */
export function checkLibraries(): Promise<Finding[]> {
  const findings = LIBRARIES.map(async ({ name, needed, job, trial }): Promise<Finding> => {
    const script = `import('${name}').then(({ default: lib }) => { ${trial}; })`;
    const result = await execa(process.execPath, ['-e', script], {
      cwd: packageFile(),
      reject: false,
      timeout: 30_000,
    });
    if (!result.failed) return { subject: name, verdict: 'ok', seen: `loads and ${job}` };
    const cause = /^\w*Error\b.*/m.exec(result.stderr)?.[0] ?? result.signal ?? `exit code ${result.exitCode}`;
    return {
      subject: name,
      verdict: needed ? 'fail' : 'warn',
      seen: `does not work: ${oneLine(cause, 200)}`,
      advice: `${needed ? '' : 'Only the iteration log needs it. '}Install benchtop again on this machine, with its optional dependencies.`,
    };
  });
  return Promise.all(findings);
}

export function checkFileLimit(): Finding {
  // Node has raised its own limit as far as it may by now, as an engine does.
  const limit = openFileLimit();
  if (!Number.isFinite(limit)) return { subject: 'open files', verdict: 'note', seen: 'the limit is unknown' };
  const seen = `up to ${formatInteger(limit)}`;
  if (limit >= ENOUGH_OPEN_FILES) return { subject: 'open files', verdict: 'ok', seen };
  const advice = 'Each request in flight takes one. For a higher load, have the hard limit raised (ulimit -Hn).';
  return { subject: 'open files', verdict: 'warn', seen, advice };
}

export function checkLogout(): Finding {
  const warning = logoutWarning(process.env.USER ?? '');
  return warning === null
    ? { subject: 'logout', verdict: 'ok', seen: 'logind is not set to end what is started from here' }
    : { subject: 'logout', verdict: 'warn', seen: 'sessions end with your login', advice: warning.message };
}
