import { expect, test } from 'vitest';
import type { Control } from '../../../src/engine/protocol/control.js';
import { BINDINGS } from '../../../src/ui/keys/bindings.js';
import { labelOf } from '../../../src/ui/state/binding.js';
import { PANE_NAMES } from '../../../src/ui/state/view.js';
import { press, screenOf } from '../driver.js';
import { sampleGpu, sampleSnapshot, sampleView, sampleWorker, times } from '../sample-view.js';

test.each<[string, (Control | string)[]]>([
  ['p p', times(2, () => ({ verb: 'pause', worker: 'w0' }))],
  ['j r', [{ verb: 'resume', worker: 'w1' }]],
  ['down down up h', [{ verb: 'hold', worker: 'w0' }]],
  ['P H R', [{ verb: 'pause' }, { verb: 'hold' }, { verb: 'resume' }]],
  ['x x j y y', [{ verb: 'kill', worker: 'w0' }]],
  ['s y', [{ verb: 'stop', worker: 'w0' }]],
  ['S y X Y', [{ verb: 'stop' }, { verb: 'cancel' }]],
  ['x n s n X escape S escape y', []],
  ['ctrl-c ctrl-c ctrl-c y', []],
  ['ctrl-c s ctrl-c c ctrl-c d', [{ verb: 'stop' }, { verb: 'cancel' }, 'detach']],
  ['X q', ['detach']],
  ['1 j j c n c y', [{ verb: 'cancel-sample', sample: 5363 }]],
  ['1 left j c y', [{ verb: 'cancel-sample', sample: 5409 }]],
  ['1 right j enter right a', [{ verb: 'retry-sample', sample: 1 }]],
  ['1 right j c', ['Request 2 has already ended.']],
  ['1 j a', [expect.stringContaining('Only a failed or cancelled request')]],
  ['1 c 1 j 3 c', times(2, () => expect.stringContaining('No request is selected'))],
  ['4 ] p', [{ verb: 'pause', worker: 'w1' }]],
  ['/ p X q y ctrl-c p', [{ verb: 'pause', worker: 'w0' }]],
])('the keys %s send the right orders', (keys, effects) => {
  expect(press(keys).effects).toEqual(effects);
});

test('read-only sends nothing, says why, and offers no controls', () => {
  const view = sampleView({ options: { readOnly: true, quitCancels: false, pane: null, browse: false } });
  const { effects } = press('p r x y h s y P R X y H S y ctrl-c c s n 1 j c y right j a', view);
  expect(effects).toEqual(times(12, () => expect.stringContaining('read-only')));
  expect(screenOf(view)).not.toContain('p pause');
});

test('a worker that is down can only be resumed', () => {
  const view = sampleView({ snapshot: sampleSnapshot({ workers: [{ ...sampleWorker(0), state: 'down' }] }) });
  expect(press('x y r', view).effects).toEqual([
    expect.stringContaining('w0 is down'),
    { verb: 'resume', worker: 'w0' },
  ]);
});

test('in the demo, q cancels without asking', () => {
  const view = sampleView({ options: { readOnly: false, quitCancels: true, pane: null, browse: false } });
  expect(press('q', view).effects).toEqual([{ verb: 'cancel' }]);
  expect(screenOf(view)).toContain('q quit');
});

test('the controls mean the same in every pane, and in its details', () => {
  for (const index of PANE_NAMES.keys())
    for (const keys of [`${index + 1}`, `${index + 1} enter`])
      expect(press('r P', press(keys).view).effects).toEqual([{ verb: 'resume', worker: 'w0' }, { verb: 'pause' }]);
});

test("Enter shows a sample's error, timeline, input and all of its output", () => {
  const view = press('1 right enter').view;
  expect(screenOf(view)).toMatch(
    /Request 2 .*failed.*http_500: Tell me.*first chunk +41.0 ms.*streaming +1.14 s.*Input +64 tokens\nuser: Tell/s,
  );
  expect(screenOf(view, 'G')).toContain('line 39');
  expect(screenOf(view, 'escape')).toMatch(/1 Queue.*> +#2 +failed/s);
});

test('a log scrolled back stands still until f', () => {
  expect(screenOf(sampleView(), '4 k k k')).toMatch(/scrolled back.*batch 96\n[^\n]*f follow/s);
  expect(screenOf(sampleView(), '4 g')).toMatch(/at the start.*\n batch 0\n/);
  expect(screenOf(sampleView(), '4 g f f')).toMatch(/following.*batch 99/s);
});

test("the log's keys bring it onto the screen, and pressing one twice undoes nothing", () => {
  const side = sampleView({ size: { columns: 40, rows: 14 } });
  expect(screenOf(side)).not.toContain('Log');
  expect(screenOf(side, '/ b a')).toMatch(/━ 4 Log.*search: ba/s);
  expect([press('m m', side), press('m w w', side)].map(({ view }) => view.ui.log.merged)).toEqual([true, false]);
});

test('Tab moves the focus, z zooms, and Esc goes back', () => {
  const view = sampleView({ snapshot: sampleSnapshot({ gpus: times(16, sampleGpu) }) });
  expect(press('tab tab', view).view.ui.focus).toBe('charts');
  expect(press('1 shift-tab', view).view.ui.focus).toBe('configs');
  expect(screenOf(view, '2 z z G')).toMatch(/\n> 15 H100(?!.*Workers)/s);
  expect(screenOf(view, '2 z enter escape escape')).toMatch(/━ 2 GPUs.*Workers/s);
});

test('no key is bound twice, and the help has every one', () => {
  const keys = BINDINGS.flatMap((binding) => binding.keys);
  expect(new Set(keys).size).toBe(keys.length);
  const help = screenOf(sampleView({ size: { columns: 79, rows: 100 } }), '?').replace(/\s+/g, ' ');
  for (const binding of BINDINGS) expect(help).toContain(`${labelOf(binding)} ${binding.help}`);
});
