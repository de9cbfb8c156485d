import { expect, test } from 'vitest';
import { CauseFinder } from '../../../src/engine/processes/cause-finder.js';
import { chatter, torchrunEpilogue, traceback, vllmCrash, vllmFailedStart } from '../../support/death-logs.js';

/** A number among the parts lets that many seconds pass. */
function find(...parts: (string[] | number)[]) {
  const finder = new CauseFinder();
  let atMs = 0;
  for (const part of parts) {
    if (typeof part === 'number') atMs += 1000 * part;
    else finder.watch(part, atMs);
  }
  const { cause, gpuOutOfMemory } = finder.finish(atMs);
  return [cause?.text ?? null, gpuOutOfMemory !== null];
}

const BAD = 'ValueError: bad shape';
const OOM = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB';

test.for<[string, (string[] | number)[], string]>([
  ['a failed start of vLLM', [vllmFailedStart(BAD)], BAD],
  ['a crash of vLLM under load', [traceback('KeyError: 1'), chatter(30), vllmCrash(BAD), 5], BAD],
  [
    'the rank that torchrun blames',
    [traceback(BAD, 3, '[rank1]: '), traceback('KeyError: 1', 3, '[rank0]: '), 30, torchrunEpilogue(1)],
    BAD,
  ],
  [
    'the first rank, whose peers lose their connection',
    [traceback(BAD), traceback('RuntimeError: [pair.cc:534] Connection closed by peer'), torchrunEpilogue(0)],
    BAD,
  ],
  [
    'a rank that was killed',
    [traceback(BAD), chatter(20), torchrunEpilogue(2, [9, 'SIGKILL'])],
    'rank 2 got SIGKILL (out of host memory?)',
  ],
  [
    'a rank that aborted',
    [['terminate called after throwing', '  what():  NCCL timed out'], torchrunEpilogue(0, [6, 'SIGABRT'])],
    'what():  NCCL timed out',
  ],
  ['a launcher around a script', [traceback(BAD), traceback('subprocess.CalledProcessError: status 1.')], BAD],
  [
    'an exception of any name, behind any prefix',
    [traceback('pkg.NoSuchSplit: dev', 2, 'app-1  | ')],
    'pkg.NoSuchSplit: dev',
  ],
  ['the end of a chain', [traceback('KeyError: 1'), ['During handling of the above exception:'], traceback(BAD)], BAD],
  ['an error of several lines', [traceback(`${BAD}\nIt may be reported late.\nPass a flag to see more.`)], BAD],
  ['an error before an epilogue', [traceback(BAD), 5, chatter(30, 'wandb: Synced 4 files')], BAD],
  [
    'an error of Node.js',
    [['TypeError: x is not a function', '    at main (a.js:1:1)', 'Node.js v20.0.0']],
    'TypeError: x is not a function',
  ],
  ['a later error after a survived shortage', [traceback(OOM), chatter(20, 'step done'), traceback(BAD)], BAD],
])('the cause is found in %s', ([, parts, cause]) => {
  expect(find(...parts)).toEqual([cause, false]);
});

test.for([
  'ValueError: Free memory on device (3.2/80.0 GiB) on startup is less than desired GPU memory utilization (0.9, 72.0 GiB).',
  'ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`.',
  OOM,
])('GPU memory has run out in: %s', (error) => {
  expect(find(vllmFailedStart(error))).toEqual([error, true]);
});

test.for<[string, (string[] | number)[]]>([
  ['ordinary output follows', [traceback(BAD), chatter(20)]],
  ['a line follows later', [traceback(BAD), 2, ['cannot reach the database']]],
  ['minutes pass in silence', [traceback(OOM), 120]],
  ['much output follows', [traceback(OOM), chatter(300)]],
  ['a warning merely names it', [[`WARNING 12-26 10:00:00 [ops.py:20] Could not import it: ${BAD}`]]],
])('an error is not blamed if %s', ([, parts]) => {
  expect(find(...parts)).toEqual([null, false]);
});

test('a referral does not reach back to an error from minutes before', () => {
  const died = 'Engine core proc EngineCore_DP0 died unexpectedly, shutting down client.';
  expect(find(traceback(OOM), 120, [`ERROR 12-26 10:02:00 [core_client.py:564] ${died}`])).toEqual([died, false]);
});
