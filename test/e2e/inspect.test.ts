import { expect, test } from 'vitest';
import { FolderSession } from '../../src/engine/client/session-handle.js';
import type { SampleList } from '../../src/engine/protocol/inspect.js';
import { Box } from '../support/box.js';

const JOB =
  'echo "[METRICS]size:7"; sleep 600 & until [ -e "$1" ]; do sleep 0.02; done; echo "did $1"; [ ! -e "$1.bad" ]';

test('samples can be listed, opened, cancelled and run again, and an ended session answers alike', async () => {
  const box = new Box();
  box.write('rows.txt', 'a\nb\nc\nd\ne\n');
  for (const name of ['a', 'a.bad', 'c', 'd']) box.write(name, '');
  const session = await box.start('--dataset', 'rows.txt', '--', 'sh', '-c', JOB, '_', '{}');
  const handle = new FolderSession(session.folder);
  const list = async (list: SampleList, offset = 0) =>
    (await handle.inspect({ about: 'samples', list, offset, count: 9 })).rows.map(
      ({ preview, status }) => `${preview} ${status}`,
    );

  await session.until(({ oldest, elapsed_s }) => oldest[0]?.id === 1 && elapsed_s > 1.2);
  await session.control({ verb: 'cancel-sample', sample: 3 });
  expect(await list('queued')).toEqual(['c queued', 'd dropped', 'e queued']);
  expect(await list('in-flight')).toEqual(['b in-flight']);
  expect(await list('failed')).toEqual(['a failed']);
  expect(await handle.inspect({ about: 'sample', id: 4 })).toMatchObject({ input: 'e', attempts: [] });
  const { processes, command } = await handle.inspect({ about: 'worker', id: 'w0', points: 9 });
  expect(processes.slice(0, 2).map(({ name, depth }) => `${depth} ${name}`)).toEqual(['0 sh', '1 sleep']);
  expect(command).toContain('sh -c');

  await session.control({ verb: 'hold' });
  await session.control({ verb: 'cancel-sample', sample: 1 });
  await Promise.all([1, 1].map((sample) => session.control({ verb: 'retry-sample', sample })));
  expect((await session.snapshot()).samples).toMatchObject({ queued: 4, failed: 1, cancelled: 0 });
  for (const name of ['b', 'e']) box.write(name, '');
  await session.control({ verb: 'resume' });
  await session.ended();

  expect(await list('ended', 1)).toEqual(['d cancelled', 'c completed', 'b completed', 'a failed']);
  expect(await list('failed')).toEqual(['d cancelled', 'a failed']);
  expect(await list('slowest')).toHaveLength(3);
  expect(await handle.inspect({ about: 'sample', id: 1 })).toMatchObject({
    output: expect.stringContaining('did b'),
    metrics: { size: 7 },
    attempts: [{ status: 'cancelled' }, { status: 'completed', exit_code: 0 }],
  });
  const history = await handle.inspect({ about: 'history', points: 50 });
  expect(history.marks.map(({ kind }) => kind)).toEqual(['hold', 'resume']);
  expect(history.in_flight).toContain(1);
  expect((await handle.inspect({ about: 'worker', id: 'w0', points: 1 })).metrics).toEqual([
    { name: 'size', values: [7] },
  ]);
  handle.close();
});

test("a worker shows the metrics of its oldest running job, and none of an earlier job's or attempt's", async () => {
  const box = new Box();
  // Each attempt takes its name from a file, prints it as a metric, and waits to be told how to end.
  const job = `until mv next.$1 own.$1; do sleep 0.02; done 2>/dev/null; name=$(cat own.$1); echo "[METRICS]$name:1"
    until [ -e $name.ok -o -e $name.bad ]; do sleep 0.02; done; [ -e $name.ok ]`;
  const flags = ['--samples', 2, '--concurrency', 2, '--retries', 1];
  box.write('next.0', 'first');
  box.write('next.1', 'second');
  const session = await box.start(...flags, '--', 'sh', '-c', job, '_', '{sample}');
  const handle = new FolderSession(session.folder);
  const shown = async () => {
    const [worker] = (await session.snapshot()).workers;
    const { metrics } = await handle.inspect({ about: 'worker', id: 'w0', points: 1 });
    return [worker?.metrics_job, Object.keys(worker?.metrics ?? {}), metrics.map(({ name }) => name)];
  };
  const afterWriting = (file: string, text = '') => expect.poll(shown, { message: box.write(file, text) });

  await expect.poll(shown).toEqual([0, ['first'], ['first']]);
  await afterWriting('first.bad').toEqual([1, ['second'], ['second']]);
  await afterWriting('second.ok').toEqual([0, [], []]);
  await afterWriting('next.0', 'retry').toEqual([0, ['retry'], ['retry']]);
  box.write('retry.ok', '');
  await session.ended();
  expect(await shown()).toEqual([0, ['retry'], ['retry']]);
  expect(session.outputs().map(({ metrics }) => metrics)).toEqual([{ retry: 1 }, { second: 1 }]);
  expect(session.report().metrics.filter((series) => 'job' in series)).toEqual([]);
  handle.close();
});
