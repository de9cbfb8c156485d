import type { TimedEvent } from '../../../../src/engine/protocol/events.js';
import type { Bound } from '../../../../src/engine/protocol/slo.js';
import type { Batch } from '../../../../src/engine/store/writer.js';
import { at, attempt, START_MS } from './record.js';

export const TTFT_BOUND: Bound = {
  text: 'ttft<300ms',
  figure: 'ttft',
  statistic: null,
  limit_ms: 300,
  inclusive: false,
};

/** A stage of two seconds, whose replies have 11 tokens. */
export type Step = [concurrency: number, samples: number, ttftMs: number, tpotMs: number];

/** Each configuration is its value of `seqs`, with its steps or the cause of its failure. Each takes 10 s, on 2 GPUs. */
export function gridRecord(configs: [string, Step[] | string][]): Pick<Batch, 'events' | 'attempts'> {
  const gpus = [[0, 1]];
  const listed = configs.map(([seqs]) => ({ params: { seqs }, gpus: [[0]], command: `serve --seqs ${seqs}` }));
  const slo = { bounds: [TTFT_BOUND], attainment: 0.99, attainment_is_gate: false };
  const unset = { model: null, planned: null, command: 'serve', steps: null };
  const grid = { configs: listed, rank: 'goodput_per_s' as const };
  const events: TimedEvent[] = [
    at(0, { type: 'opened', session: 'made-up', simulated: true, gpus, ...unset, slo, grid, gpu_price: 1.98 }),
  ];
  const attempts: Batch['attempts'] = [];
  let stage = 0;
  for (const [config, [, steps]] of configs.entries()) {
    const startMs = config * 10_000;
    events.push(at(startMs, { type: 'config-started', config, gpus, cache_is_warm: false }));
    if (typeof steps === 'string') {
      events.push(at(startMs + 500, { type: 'config-ended', config, outcome: 'failed', failure: steps }));
      continue;
    }
    events.push(at(startMs + 1500, { type: 'config-ready', config, ready_s: 1.5 }));
    for (const [step, [concurrency, samples, ttftMs, tpotMs]] of steps.entries()) {
      const fromMs = startMs + 2000 * (step + 1);
      const load = { mode: 'concurrency' as const, concurrency };
      events.push(at(fromMs, { type: 'stage', stage, load, step, config, first_sample: attempts.length }));
      events.push(at(fromMs, { type: 'clock', state: 'counting' }));
      const lengthMs = ttftMs + 10 * tpotMs;
      for (let index = 0; index < samples; index++) {
        const sentMs = fromMs + Math.round((index * (2000 - lengthMs)) / (samples - 1));
        const chunkMs = Array.from({ length: 11 }, (_, chunk) => START_MS + sentMs + ttftMs + chunk * tpotMs);
        const reply = { chunkMs, inputTokens: 22, outputTokens: 11, tokenSource: 'usage' as const };
        attempts.push({ ...attempt(attempts.length, sentMs, lengthMs, reply), stage });
      }
      const result = { level: concurrency, stage: stage++, met: ttftMs < 300 };
      events.push(at(fromMs + 2000, { type: 'step-ended', config, result }));
    }
    events.push(at(startMs + 9000, { type: 'config-ended', config, outcome: 'completed', failure: null }));
  }
  events.push(at(configs.length * 10_000, { type: 'ended', outcome: 'completed', failure: null }));
  return { events, attempts };
}

// biome-ignore format: a table
export const THREE: [string, Step[] | string][] = [
  ['4', [[1, 4, 100, 10], [8, 8, 500, 20]]],
  ['0', 'Out of memory'],
  ['16', [[1, 4, 50, 8], [8, 20, 200, 25]]],
];
