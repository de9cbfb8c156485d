import { EXIT } from '../../../engine/util/errors.js';
import { runChecks } from '../checks/all.js';
import { print } from '../output/print.js';
import { labelled } from '../output/table.js';

export async function doctor(): Promise<number> {
  const findings = await runChecks();
  const rows = findings.flatMap(({ verdict, subject, seen, advice }) => [
    [verdict, subject, seen],
    ...(advice ? [['', '', advice]] : []),
  ]);
  const failed = findings.filter(({ verdict }) => verdict === 'fail').map(({ subject }) => subject);
  const conclusion =
    failed.length > 0 ? `Sessions cannot run here. Fix: ${failed.join(', ')}.` : 'Sessions can run here.';
  print(`${labelled(rows)}\n\n${conclusion}`);
  return failed.length > 0 ? EXIT.failed : EXIT.ok;
}
