import { messageOf } from '../../../engine/util/errors.js';
import type { Finding } from './finding.js';
import { checkHome, checkSockets } from './folders.js';
import { checkGpus } from './gpus.js';
import { checkFileLimit, checkLibraries, checkLogout, checkNode } from './runtime.js';
import { checkTerminal } from './terminal.js';

/** Checks this machine. With `hasNodes` the workers run elsewhere, so its GPUs do not matter. */
export async function runChecks(hasNodes = false): Promise<Finding[]> {
  const libraries = await checkLibraries();
  const works = (name: string): boolean =>
    libraries.some(({ subject, verdict }) => subject === name && verdict === 'ok');
  const findings = await Promise.all([
    tried('Node.js', checkNode),
    libraries,
    // Both call the system through koffi.
    works('koffi') && !hasNodes ? tried('GPUs', checkGpus) : [],
    works('koffi') ? tried('subreaper', async () => (await import('./trees.js')).checkTrees()) : [],
    tried('home', () => checkHome(works('libsql'))),
    tried('sockets', checkSockets),
    tried('open files', checkFileLimit),
    tried('logout', checkLogout),
    tried('terminal', checkTerminal),
    hasNodes ? [] : noteAllocation(),
  ]);
  return findings.flat();
}

function noteAllocation(): Finding[] {
  const id = process.env.SLURM_JOB_ID;
  const advice = 'To check its nodes, run: benchtop doctor --slurm';
  return id ? [{ subject: 'Slurm', verdict: 'note', seen: `this is inside job ${id}`, advice }] : [];
}

/** A check that throws produces a warning, and the other checks still run. */
export async function tried(
  subject: string,
  check: () => Finding | Promise<Finding | Finding[]>,
): Promise<Finding | Finding[]> {
  try {
    return await check();
  } catch (error) {
    return { subject, verdict: 'warn', seen: `could not be checked: ${messageOf(error)}` };
  }
}
