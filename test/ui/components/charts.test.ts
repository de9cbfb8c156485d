import { expect, test } from 'vitest';
import { press, screenOf } from '../driver.js';
import { dashboardFrame, plain } from '../render.js';
import { jobsOn, sampleView, sized, times } from '../sample-view.js';

test('the wide layout draws the charts on one axis, where a pause is a gap between its marks', () => {
  const rows = screenOf(sized(200, 50)).split('\n');
  expect(rows.join('\n')).toMatch(
    /Throughput +5,094 tok\/s.*Latency +1.18 s.*GPU util.*88% mean.*86% idlest.*GPU memory/s,
  );
  const marks = rows.find((row) => row.includes('▲pause')) ?? '';
  expect(marks).toMatch(/▲pause +▲resume +▲w1 died +▲restart w1/);
  const [pause, resume] = [marks.indexOf('▲pause'), marks.indexOf('▲resume')];
  expect(rows.find((row) => row.includes('└──'))?.slice(pause - 2, pause + 3)).toBe('01:00');
  const floors = rows.filter((row) => row.includes(' 0┤'));
  expect(floors.length).toBeGreaterThanOrEqual(4);
  for (const row of floors) expect(row.slice(pause - 2, resume + 3)).toMatch(/^⣿\S+ {4,}\S+⣿$/);
});

test('the charts are a key away at 80×24, and can be read at any time', () => {
  expect(screenOf(sampleView())).not.toContain('Throughput');
  expect(screenOf(sampleView(), '5')).toMatch(/1–4 of 8.*Throughput.*Latency.*GPU util.*GPU memory.*w1 died/s);
  expect(screenOf(sampleView(), '5 G')).toMatch(/TTFT.*4 waiting in the servers.*KV cache +62%.*TPOT/s);
  const earlier = `5 ${times(28, () => 'left').join(' ')}`;
  expect(screenOf(sampleView(), earlier)).toMatch(/at 01:41 +w1 died: Tell me.*Throughput +2,547 tok\/s/s);
  expect(screenOf(sampleView(), `${earlier} f`)).toContain('5,094 tok/s');
});

test("the charts of slow jobs without metrics have the queue's unit, a steady pace and the latest duration", () => {
  const { view } = press('5', sized(80, 24, jobsOn(3)));
  const { history } = view.answers;
  if (!history?.answer) throw new Error('No history was asked for.');
  const ends = times(120, (second) => second % 6 === 0);
  const answer = {
    ...history.answer,
    span_s: 120,
    step_s: 1,
    output_tokens_per_s: [],
    samples_per_s: ends.map(Number),
    latency_ms: ends.map((ended) => (ended ? 18_000 : null)),
  };
  expect(screenOf(sized(80, 24, jobsOn(3)))).toContain('10.0 jobs/min');
  expect(plain(dashboardFrame({ ...view, answers: { history: { ...history, answer } } }))).toMatch(
    /Jobs done +10.0 jobs\/min over 36 s.*Duration +18.0 s/s,
  );
});

test('a question that fails says so in its pane', () => {
  const { view } = press('5');
  const history = view.answers.history && { ...view.answers.history, answer: undefined, failure: 'The disk is gone.' };
  expect(plain(dashboardFrame({ ...view, answers: { history } }))).toContain(
    'Cannot read the history: The disk is gone.',
  );
});
