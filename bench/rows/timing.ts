import { agreementOf, agrees, describeAgreement } from '../agreement.js';
import type { Meter, Usage } from '../meter.js';
import { short } from '../numbers.js';
import { readText } from '../proc.js';
import type { Rig } from '../rig.js';
import { type Row, verdictOf } from '../row.js';
import { expectEveryChunk, runAgainstMock } from '../session.js';
import { DASHBOARD, openTerminal } from '../terminal.js';

const STREAMS = 256;
/** The pace of one busy GPU, and that of the CPU row. A reply takes 1.3 s in both. */
const SCRIPTS = [
  { chunks: 64, firstMs: 20, gapMs: 20 },
  { chunks: 256, firstMs: 20, gapMs: 5 },
];

export const timing: Row = {
  name: 'timing',
  needs: ['tmux'],
  async *measure(rig) {
    const samples = STREAMS * rig.size(5, 3);
    const flags = ['--concurrency', STREAMS, '--samples', samples];
    for (const script of SCRIPTS) {
      for (const watched of [false, true]) {
        const session = await runAgainstMock(rig, script, flags, (meter) =>
          watched ? watch(rig, meter) : meter.run(),
        );
        expectEveryChunk(session, samples, script);
        const agreement = agreementOf(session, script);
        const lateMs = agreement.serverLateMs ?? Number.NaN;
        // At 5 ms, a read that is late by one gap merges the first chunk with the second.
        const holdsP99 = script.gapMs >= 20;
        yield {
          row: `timing error, ${STREAMS} streams, a chunk every ${script.gapMs} ms, ${watched ? 'with a dashboard' : 'headless'}`,
          measured: `${describeAgreement(agreement, script)}; TTFT's p99 by ${short(agreement.ttftP99Ms)} ms`,
          baseline: `the server's clock; it ran ${short(lateMs)} ms late; p99 ${short(agreement.ttftFromReadP99Ms)} ms from its own read`,
          target: `medians under 1 ms and 1%${holdsP99 ? '; p99 under 1 ms' : ''}`,
          // A server that fell a chunk behind gave another load than the row names.
          verdict: verdictOf(
            agrees(agreement, script) && (!holdsP99 || agreement.ttftP99Ms < 1),
            lateMs < script.gapMs,
          ),
          data: { ...agreement, samples, cpuS: session.usage.cpuS },
        };
      }
    }
  },
};

async function watch(rig: Rig, meter: Meter): Promise<Usage> {
  const { tmux, recordPath } = openTerminal(rig, meter);
  const usage = await meter.ended();
  if (usage.code !== 0) throw new Error(`benchtop run exited with ${usage.code}:\n${tmux.screen()}`);
  if (!readText(recordPath).includes(DASHBOARD)) throw new Error(`No dashboard was drawn:\n${tmux.screen()}`);
  tmux.kill();
  return usage;
}
