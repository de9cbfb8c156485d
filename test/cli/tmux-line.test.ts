import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { tmuxLine } from '../../src/ui/cli/output/tmux-line.js';
import { sampleGpu, sampleSnapshot, sampleWorker } from '../ui/sample-view.js';

test.each<[Partial<Snapshot>, string]>([
  [{}, 'qwen-8b 44% 2 failed 1 cancelled ETA 02:46 GPU 71% peak 68.5 GiB'],
  [{ name: '#[fg=red]#(id)', gpus: [], eta_s: null }, '##[fg=red]##(id) 44% 2 failed 1 cancelled'],
  [{ simulated: true, state: 'paused', gpus: [], eta_s: null }, 'qwen-8b SIMULATED PAUSED 44% 2 failed 1 cancelled'],
  [
    { sampler: { state: 'stale', reason: '' }, eta_s: null },
    'qwen-8b 44% 2 failed 1 cancelled GPU stale peak 68.5 GiB',
  ],
  [
    { sampler: { state: 'ok', unreadable: [1] }, eta_s: null },
    'qwen-8b 44% 2 failed 1 cancelled GPU 1 cannot be read, others 71% peak 68.5 GiB',
  ],
  [
    {
      progress: null,
      eta_s: null,
      workers: [{ ...sampleWorker(1), state: 'down' }],
      gpus: [sampleGpu(0), { ...sampleGpu(1), util_percent: 5, peak_memory_used_mb: 1024 }],
    },
    'qwen-8b 5,362 ended 2 failed 1 cancelled 1 down GPU 5% peak 1.00 GiB',
  ],
])('the line for tmux: %#', (changes, expected) => {
  expect(tmuxLine({ snapshot: sampleSnapshot(changes), answering: true }, 0)).toBe(expected);
});
