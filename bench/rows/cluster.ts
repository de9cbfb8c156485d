import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../src/engine/protocol/report.js';
import { SlurmCluster } from '../../test/cluster/slurm-cluster.js';
import { agreementOf } from '../agreement.js';
import { Meter } from '../meter.js';
import { mockCommand, readNotes, type Script } from '../mock.js';
import { median, short } from '../numbers.js';
import type { Rig } from '../rig.js';
import { type Row, verdictOf } from '../row.js';

const STREAMS = 16;
/** A short answer of a quick model, and a reply that is as brief as an embedding. */
const SCRIPTS = [
  { chunks: 32, firstMs: 20, gapMs: 10 },
  { chunks: 4, firstMs: 20, gapMs: 10 },
];
const LINKS = { srun: ['--salloc=-N1'], ssh: ['--hosts', 'n1'] };

interface Run {
  perS: number;
  ttftErrorMs: number;
}

export const cluster: Row = {
  name: 'cluster',
  needs: ['srun', 'ip'],
  async *measure(rig) {
    const slurm = await SlurmCluster.up(1);
    rig.onClose(() => void slurm.down());
    for (const script of SCRIPTS) {
      const runs: Record<string, Run[]> = { local: [], srun: [], ssh: [] };
      for (let repeat = 0; repeat < rig.size(3, 1); repeat++)
        for (const [name, flags] of Object.entries({ local: [], ...LINKS }))
          runs[name]?.push(await run(rig, slurm, script, flags));
      const medianOf = (name: string, key: keyof Run): number => median(runs[name]?.map((each) => each[key]) ?? []);
      for (const link of Object.keys(LINKS)) {
        const lossPercent = 100 * (1 - medianOf(link, 'perS') / medianOf('local', 'perS'));
        yield {
          row: `a server on a node through ${link}, ${STREAMS} streams, replies of ${replyMs(script)} ms`,
          measured: `TTFT off by ${short(medianOf(link, 'ttftErrorMs'))} ms; ${short(medianOf(link, 'perS'))} requests a second, or ${short(Math.abs(lossPercent))}% ${lossPercent < 0 ? 'more' : 'fewer'}`,
          baseline: `locally ${short(medianOf('local', 'ttftErrorMs'))} ms and ${short(medianOf('local', 'perS'))}`,
          target: '1 ms; 3%',
          verdict: verdictOf(medianOf(link, 'ttftErrorMs') < 1 && Math.abs(lossPercent) < 3),
          data: runs,
        };
      }
    }
  },
};

async function run(rig: Rig, slurm: SlurmCluster, script: Script, place: string[]): Promise<Run> {
  const [folder, notesPath] = [rig.newPath('session'), rig.newPath('notes')];
  const rounds = Math.round(rig.size(4000, 2000) / replyMs(script));
  const load = ['--concurrency', STREAMS, '--samples', STREAMS * rounds, '--output-tokens', script.chunks];
  const command = rig.benchtop(
    'run',
    '--report-dir',
    folder,
    ...place,
    ...load,
    '--',
    ...mockCommand(rig, script, '{port}', notesPath),
  );
  await new Meter(rig, [...slurm.on('login'), ...command]).run();
  const report: Report = JSON.parse(readFileSync(join(folder, 'result_summary.json'), 'utf8'));
  const { ttftMs } = agreementOf({ folder, served: { replies: () => readNotes(notesPath) } }, script);
  return { perS: report.samples.completed / report.duration_s, ttftErrorMs: ttftMs };
}

function replyMs({ firstMs, chunks, gapMs }: Script): number {
  return firstMs + (chunks - 1) * gapMs;
}
