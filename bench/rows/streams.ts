import { type Agreement, agreementOf, agrees, describeAgreement } from '../agreement.js';
import { Meter } from '../meter.js';
import { type Script, withMock } from '../mock.js';
import { median, short } from '../numbers.js';
import type { Rig } from '../rig.js';
import { type Figure, type Row, verdictOf } from '../row.js';
import { expectEveryChunk, headless, runAgainstMock } from '../session.js';

const STREAMS = 64;
const MOCKS = ['Node', 'C'] as const;
const BODY = JSON.stringify({ messages: [{ role: 'user', content: 'word '.repeat(128) }], stream: true });

interface Cost {
  cpuS: number;
  serverCpuS: number;
}

export const paced: Row = {
  name: 'paced',
  needs: ['hey'],
  async *measure(rig) {
    const script = { chunks: 256, firstMs: 20, gapMs: 5 };
    for (const mock of MOCKS) yield await compare(rig, { ...script, mock }, rig.size([2, 10], [1, 4]), 1.2);
  },
};

export const flood: Row = {
  name: 'flood',
  needs: ['hey'],
  async *measure(rig) {
    const script = { chunks: 256, firstMs: 0, gapMs: 0 };
    for (const mock of MOCKS) yield await compare(rig, { ...script, mock }, rig.size([8, 104], [4, 44]), 0.5);
  },
};

/** `rounds` are the replies on each stream in the short run and in the long one. */
async function compare(rig: Rig, script: Script, rounds: [number, number], goal: number): Promise<Figure> {
  const [few, many] = [rounds[0] * STREAMS, rounds[1] * STREAMS];
  const marginal = (shortS: number, longS: number): number => {
    if (longS <= shortS) throw new Error('The long run cost no more CPU than the short one: the machine is too noisy.');
    return ((many - few) * script.chunks) / (longS - shortS);
  };
  const repeats = [];
  for (let left = rig.size(4, 1); left > 0; left--) {
    const [ourShort, heyShort] = [await ours(rig, script, few), await heys(rig, script, few)];
    const [ourLong, heyLong] = [await ours(rig, script, many), await heys(rig, script, many)];
    repeats.push({
      benchtop: marginal(ourShort.cpuS, ourLong.cpuS),
      hey: marginal(heyShort.cpuS, heyLong.cpuS),
      server: marginal(ourShort.serverCpuS, ourLong.serverCpuS),
      runs: { ourShort, ourLong, heyShort, heyLong },
    });
  }
  const benchtop = median(repeats.map((each) => each.benchtop));
  const hey = median(repeats.map((each) => each.hey));
  // With no delay hey's figure swings widely with how many chunks it finds at each read, so each repeat is shown.
  const heyRuns = repeats.map((each) => `${short(each.hey / 1000)}k`).join(', ');
  const server = median(repeats.map((each) => each.server));
  // A short run only gives the fixed cost that is taken off. The chunks that count are the long runs'.
  const agreements = repeats.map(({ runs }) => runs.ourLong.agreement);
  // With no delay, requests wait for the Node mock, which cannot tell for how long. Its notes then prove nothing.
  const isCheckable = script.mock !== 'Node' || script.gapMs > 0;
  const doubtful = agreements.filter((each) => isCheckable && !agrees(each, script));
  const worst = (doubtful.length > 0 ? doubtful : agreements).reduce((a, b) => (a.ttftMs > b.ttftMs ? a : b));
  const pace = script.gapMs > 0 ? `one every ${script.gapMs} ms` : 'no delay';
  return {
    row: `marginal chunks per CPU-second, ${STREAMS} streams of ${script.chunks}, ${pace}, ${script.mock} mock`,
    measured: `${short(benchtop / 1000)}k = ${short(benchtop / hey)} × hey${isCheckable ? `; ${describeAgreement(worst, script)}` : ''}`,
    baseline: `hey ${short(hey / 1000)}k${repeats.length > 1 ? ` (${heyRuns})` : ''}; the server writes ${short(server / 1000)}k`,
    target: `at least ${goal} × hey`,
    verdict: verdictOf(benchtop / hey >= goal, doubtful.length === 0),
    data: { benchtop, hey, ratio: benchtop / hey, samples: [few, many], repeats },
  };
}

async function ours(rig: Rig, script: Script, samples: number): Promise<Cost & { agreement: Agreement }> {
  const session = await runAgainstMock(rig, script, ['--concurrency', STREAMS, '--samples', samples], headless);
  expectEveryChunk(session, samples, script);
  return { cpuS: session.usage.cpuS, serverCpuS: session.served.cpuS, agreement: agreementOf(session, script) };
}

async function heys(rig: Rig, script: Script, samples: number): Promise<Cost> {
  const flags = ['-n', `${samples}`, '-c', `${STREAMS}`, '-m', 'POST', '-T', 'application/json', '-d', BODY];
  const { cpuS, output, served } = await withMock(rig, script, (url) =>
    new Meter(rig, ['hey', ...flags, `${url}/v1/chat/completions`]).run(),
  );
  if (!output.includes(`[200]\t${samples} responses`) || served.replies().size !== samples) {
    throw new Error(`hey did not read ${samples} replies:\n${output}`);
  }
  return { cpuS, serverCpuS: served.cpuS };
}
