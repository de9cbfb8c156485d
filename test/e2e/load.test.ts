import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { GOOD_STREAM, mockServer, scripted } from '../support/servers.js';

const NUMPY = `
import json, sys, numpy
rows = [json.loads(line) for line in open(sys.argv[1])]
def figures(key):
    values = numpy.array([row[key] for row in rows if row["status"] == "completed"])
    return [values.mean(), values.std(), *numpy.percentile(values, [0, 50, 90, 95, 99, 99.9, 100])]
print(json.dumps({key: figures(key) for key in ["ttft_ms", "tpot_ms", "latency_ms", "schedule_lag_ms"]}))`;

test("the percentiles equal NumPy's over outputs.jsonl, and events.csv holds the same timings", async () => {
  const box = new Box();
  const { session } = await box.finish(
    '--samples',
    137,
    '--rate',
    300,
    '--arrival',
    'gamma',
    '--events-csv',
    ...scripted(),
  );
  const args = ['-c', NUMPY, join(session.folder, 'outputs.jsonl')];
  const theirs: Record<string, number[]> = JSON.parse(execFileSync('/usr/bin/python3', args).toString());
  for (const [key, values] of Object.entries(theirs)) {
    const { mean, std, min, p50, p90, p95, p99, p99_9, max } = session.report()[key as 'ttft_ms'];
    expect([mean, std, min, p50, p90, p95, p99, p99_9, max]).toEqual(values.map((value) => expect.closeTo(value, 9)));
  }

  const rows = parse<Record<string, string>>(session.read('events.csv'), { columns: true });
  const times = rows.map(({ timestamp_ns }) => Number(timestamp_ns));
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect([rows[0]?.event_type, rows.at(-1)?.event_type]).toEqual(['test_started', 'test_ended']);
  expect(rows.filter(({ event_type }) => event_type === 'loadgen_stop')).toHaveLength(1);
  for (const { id, ttft_ms, latency_ms } of session.outputs()) {
    const own = rows.filter(({ sample_uuid }) => sample_uuid === String(id));
    const sinceSentMs = own.map(({ timestamp_ns }) => (Number(timestamp_ns) - Number(own[0]?.timestamp_ns)) / 1e6);
    expect(own.map(({ event_type }) => event_type).join()).toMatch(
      /^loadgen_issue_called,first_chunk_received,(non_first_chunk_received,){3}complete$/,
    );
    expect([sinceSentMs[1], sinceSentMs[5]]).toEqual([expect.closeTo(ttft_ms, 3), expect.closeTo(latency_ms, 3)]);
  }
});

test('warm-up samples end before the others start, and are in no figure and no prefix cache', async () => {
  let warming = 0;
  const overlaps: number[] = [];
  const { url, requests } = await mockServer(async (response, _, index) => {
    if (index >= 3) overlaps.push(warming);
    else {
      warming++;
      await sleep(1000);
      warming--;
    }
    response.writeHead(index === 0 ? 500 : 200).end(GOOD_STREAM);
  });
  const box = new Box();
  box.write('p.txt', 'one\ntwo\nthree\nfour\n');
  const { code, session } = await box.finish('--url', url, '--dataset', 'p.txt', '--warmup', 3);
  expect(code).toBe(0);
  expect(overlaps).toEqual([0, 0, 0, 0]);
  expect(new Set(requests.map(({ body }) => JSON.stringify(body.messages))).size).toBe(7);
  expect(session.outputs().map(({ id, input }) => `${id} ${input}`)).toEqual(['0 one', '1 two', '2 three', '3 four']);
  const { samples, tokens, duration_s, warnings } = session.report();
  expect([samples.issued, samples.failed, tokens.output]).toEqual([4, 0, 8]);
  expect(duration_s).toBeLessThan(1);
  expect(warnings.map(({ code }) => code)).toContain('warmup_failed');
});

test("a replay keeps the trace's gaps at its speed, and a retry shifts none of them", async () => {
  const { url } = await mockServer((response, _, index) =>
    response.writeHead(index === 0 ? 500 : 200).end(GOOD_STREAM),
  );
  const box = new Box();
  const times = [5000, 5400, 5400, 6200, 7000];
  box.write('t.jsonl', times.map((timestamp) => JSON.stringify({ timestamp, prompt: `at ${timestamp}` })).join('\n'));
  const flags = ['--dataset', 't.jsonl', '--replay', '--replay-speed', 4, '--retries', 1];
  const { code, session } = await box.finish('--url', url, ...flags);
  expect(code).toBe(0);
  const planned = session.outputs().map((each) => each.sent_at * 1000 - each.schedule_lag_ms);
  expect(planned.slice(1).map((atMs) => Math.round(atMs - (planned[1] ?? 0)))).toEqual([0, 0, 200, 400]);
  expect(session.report().samples).toMatchObject({ completed: 5, retries: 1 });
});

test('a dry run shows the commands and the first request without their secrets, and starts nothing', async () => {
  const box = new Box({ MY_KEY: 'sk-very-secret' });
  box.write('p.csv', 'id;Question\n1;Why?\n2;How?\n');
  const server = ['--', 'touch', 'started', '--port', '{port}', '--name', '{worker}', '--token', 'hunter2'];
  const flags = ['--dry-run', '--workers', 2, '--dataset', 'p.csv', '--api-key-env', 'MY_KEY', '--rate', 5];
  const text = await box.ok('run', ...flags, ...server);
  expect(text).toMatch(/w1 .*touch started --port '\{port\}' --name w1 --token '\[redacted\]'/);
  expect(text).toMatch(/poisson 5\/s.*2 rows.*Question.*POST http:\/\/127.0.0.1:\{port\}\/v1\/chat.*"Why\?"/s);
  expect(text).not.toMatch(/very-secret|hunter2/);

  const jobs = await box.ok(
    'run',
    '--dry-run',
    '--workers',
    2,
    '--dataset',
    'p.csv',
    '--',
    'touch',
    'started',
    '{Question}',
  );
  expect(jobs).toMatch(/w0 .*touch started 'Why\?'\n.*w1 .*touch started 'How\?'/);
  const onNodes = await box.ok('run', '--dry-run', '--salloc=-N 2 -p gpu', '--', 'touch', 'started');
  expect(onNodes).toMatch(/Nodes +a new Slurm allocation: salloc -N 2 -p gpu\n/);
  expect(['started', 'home/sessions'].filter((name) => existsSync(join(box.dir, name)))).toEqual([]);
  await box.expectNothingLeft();
});
