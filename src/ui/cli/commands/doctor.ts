import { EXIT } from '../../../engine/util/errors.js';
import { runChecks } from '../checks/all.js';
import type { Finding } from '../checks/finding.js';
import type { Args } from '../command.js';
import { namesNodes } from '../nodes/flags.js';
import { print } from '../output/print.js';
import { labelled } from '../output/table.js';

export async function doctor(args: Args): Promise<number> {
  const launchers = namesNodes(args) ? await (await import('../nodes/launchers.js')).launchersOf(args) : null;
  const findings = await runChecks(launchers !== null);
  print(`${tableOf(findings)}\n`);
  const nodes = launchers ? await (await import('../checks/nodes.js')).checkNodes(launchers) : [];
  for (const node of nodes) print(`On ${node.host}:\n${tableOf(node.findings)}\n`);
  const failed = [
    ...findings.filter(fails).map(({ subject }) => subject),
    ...nodes.filter((node) => node.findings.some(fails)).map(({ host }) => host),
  ];
  const where = launchers ? 'on these nodes' : 'here';
  print(failed.length > 0 ? `Sessions cannot run ${where}. Fix: ${failed.join(', ')}.` : `Sessions can run ${where}.`);
  return failed.length > 0 ? EXIT.failed : EXIT.ok;
}

function fails({ verdict }: Finding): boolean {
  return verdict === 'fail';
}

function tableOf(findings: Finding[]): string {
  return labelled(
    findings.flatMap(({ verdict, subject, seen, advice }) => [
      [verdict, subject, seen],
      ...(advice ? [['', '', advice]] : []),
    ]),
  );
}
