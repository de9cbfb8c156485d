// Views of the dashboard and of `top` in any state, at any size and with any text.
import fc from 'fast-check';
import { BINDINGS } from '../../src/ui/keys/bindings.js';
import { TOP_BINDINGS } from '../../src/ui/keys/top/bindings.js';
import { PANE_NAMES } from '../../src/ui/state/view.js';
import { press } from './driver.js';
import { pressInTop, sampleDetail, sampleTop } from './sample-machine.js';
import {
  awkwardText,
  sampleGpu,
  sampleLog,
  sampleProcess,
  sampleSnapshot,
  sampleStage,
  sampleView,
  sampleWorker,
  times,
} from './sample-view.js';

const anyKey = fc.oneof(
  fc.constantFrom(...BINDINGS.flatMap(({ keys }) => keys)),
  fc.constantFrom('1', '2', '3', '5', '7', 'down', 'left', 'enter', 'enter'),
);
const anySize = fc.oneof(
  ...[
    [44, 22],
    [100, 30],
    [220, 60],
  ].map(([columns, rows]) =>
    fc.record({ columns: fc.integer({ min: 1, max: columns }), rows: fc.integer({ min: 1, max: rows }) }),
  ),
  fc.constantFrom({ columns: 40, rows: 20 }, { columns: 80, rows: 24 }, { columns: 140, rows: 30 }),
);
const anyFigure = fc.option(fc.constantFrom(0, 0.004, 1, 37.5, 980, 123_456, 9e7), { freq: 6 });
const anyStage = fc
  .tuple(fc.integer({ min: 1, max: 99_999 }), fc.boolean(), anyFigure, anyFigure, anyFigure, fc.option(fc.boolean()))
  .map(([level, byRate, samples_per_s, output_tokens_per_s, timeMs, met]) =>
    sampleStage(level % 200, level, {
      ...(byRate && { load: { mode: 'rate', rate: level / 7, arrival: 'poisson', concurrency: null } }),
      samples_per_s,
      output_tokens_per_s,
      met,
      failed: level % 3,
      ttft_ms: { p50: timeMs, p99: timeMs },
      latency_ms: { p50: timeMs, p99: timeMs },
    }),
  );
const anyCourse = fc.record({
  stages: fc.oneof(fc.array(anyStage, { maxLength: 6 }), fc.array(anyStage, { maxLength: 100, size: 'max' })),
  step: fc.option(fc.record({ number: fc.nat(120), of: fc.nat(120), searching: fc.boolean() }), { freq: 2 }),
  slo: fc.option(fc.tuple(fc.oneof(fc.constant('ttft<1s'), awkwardText)), { freq: 2 }),
  level: fc.constant({ knob: 'rate', value: 40 } as const),
});
const cases = fc.record({
  sizes: fc.tuple(anySize, anySize),
  text: awkwardText,
  course: anyCourse,
  gpuCount: fc.nat(16),
  workerCount: fc.integer({ min: 1, max: 64 }),
  target: fc.constantFrom('openai', 'command'),
  state: fc.constantFrom('running', 'running', 'running', 'interrupted', null),
  pane: fc.option(fc.constantFrom(...PANE_NAMES), { freq: 2 }).map((pane) => (pane === 'workers' ? null : pane)),
  troubled: fc.boolean(),
  ascii: fc.constantFrom(false, false, false, true),
  keys: fc.array(anyKey, { maxLength: 8 }),
});

/** The second of the two views is the first after a resize, before any new answer has come. */
export const anyViews = cases.map((drawn) => {
  const { sizes, text, course, gpuCount, workerCount, target, state, pane, troubled, keys } = drawn;
  const snapshot = sampleSnapshot({
    ...course,
    name: text,
    model: text,
    target,
    state: state ?? 'starting',
    failure: state === 'interrupted' ? text : null,
    gpus: times(gpuCount, (index) => ({
      ...sampleGpu(index),
      name: text,
      processes: [sampleProcess(7, { user: text, command: text })],
    })),
    workers: times(workerCount, (index) => ({
      ...sampleWorker(index),
      note: text,
      metrics: { [text]: 1 },
      state: index % 2 ? 'down' : 'busy',
    })),
    sampler: troubled ? { state: 'stale', reason: text } : { state: 'ok' },
    last_error: troubled ? { kind: text, message: text } : null,
  });
  const options = { readOnly: false, quitCancels: false, pane, browse: state === 'interrupted' };
  const notice = troubled ? ({ tone: 'failed', text } as const) : null;
  const log = sampleLog([text, text + text]);
  const start = sampleView({
    options,
    ascii: drawn.ascii,
    size: sizes[0],
    snapshot: state && snapshot,
    log,
    notice,
  });
  const { view } = press(keys.join(' '), start, text);
  return sizes.map((size) => ({ ...view, size }));
});

const anyTopKey = fc.oneof(
  fc.constantFrom(...TOP_BINDINGS.flatMap(({ keys }) => keys)),
  fc.constantFrom('G', 'tab', 'enter'),
);

export const anyTopView = fc
  .tuple(anySize, fc.nat(16), awkwardText, fc.array(anyTopKey, { maxLength: 6 }))
  .map(([{ columns, rows }, gpuCount, text, keys]) => {
    const listed = times(25, (pid) => sampleProcess(pid, { user: text, command: text, worker: pid % 2 ? 'w0' : null }));
    const gpus = times(gpuCount, (id) => ({ ...sampleGpu(id), name: text, processes: listed }));
    const sessions = [{ snapshot: sampleSnapshot({ session: text, gpus }), answering: true }];
    const processes = new Map(times(25, (pid) => sampleDetail(pid, { arguments: [text] })).slice(5));
    return pressInTop(keys.join(' '), sampleTop({ host: text, gpus, sessions, processes }, columns, rows));
  });
