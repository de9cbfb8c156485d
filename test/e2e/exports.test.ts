import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, openSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { exportSession } from '../../src/engine/exports/export-session.js';
import { EXPORT_FORMATS } from '../../src/engine/exports/formats.js';
import type { TraceEvent } from '../../src/engine/exports/perfetto/tracks.js';
import type { Report } from '../../src/engine/protocol/report.js';
import { writeReport } from '../../src/engine/report/write-report.js';
import { BIN, Box, fixture } from '../support/box.js';
import { GOOD_STREAM, mockServer, scripted } from '../support/servers.js';

const STORED = fixture('data/sessions');

/** Exports in this process, which saves a start of the command for each format. */
function exportsOf(folder: string, report: Report) {
  const text = (format: string) => [...exportSession(folder, report, EXPORT_FORMATS[format])].join('');
  return {
    text,
    csv: (): Record<string, string>[] => parse(text('csv'), { columns: true }),
    vllm: () =>
      text('vllm')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    trace: () => checkedTrace(text('perfetto')),
  };
}

/** Parses a trace, and checks that its tracks are named and that the slices of each row follow each other. */
function checkedTrace(text: string) {
  const events: Required<TraceEvent>[] = JSON.parse(text).traceEvents;
  const nameOf = (kind: string, key: 'pid' | 'tid', id: number) =>
    events.find((event) => event.name === kind && event[key] === id)?.args.name;
  const placed = events
    .filter(({ ph }) => ph !== 'M')
    .map((event) => ({
      ...event,
      group: nameOf('process_name', 'pid', event.pid),
      row: event.ph === 'C' ? event.name : nameOf('thread_name', 'tid', event.tid),
    }));
  expect(placed.filter(({ group, row, ts }) => !(group && row && ts >= 0))).toEqual([]);
  const last = new Map<number, Required<TraceEvent>>();
  for (const slice of placed.filter(({ ph }) => ph === 'X')) {
    const { ts = 0, dur = 0 } = last.get(slice.tid) ?? {};
    if (slice.cat === 'ttft') expect([slice.ts, slice.dur <= dur]).toEqual([ts, true]);
    else {
      expect(slice.ts).toBeGreaterThanOrEqual(ts + dur);
      last.set(slice.tid, slice);
    }
  }
  return { all: placed, of: (cat: string) => placed.filter((event) => event.cat === cat) };
}

test('a grid has its ranking, its params and its configurations in every format, and no secret', async () => {
  const box = new Box();
  const grid = [
    '--grid',
    'tokens=3,x|y',
    '--grid',
    'stage=-1',
    '--env',
    'S={stage}',
    '--env',
    'API_KEY=hunter2-secret',
  ];
  const load = ['--sweep', 'concurrency=1,2', '--samples', 4, '--slo', 'ttft<1m', '--gpu-price', 2];
  const server = ['--', 'sh', '-c', 'test "$0" = 3 && exec "$@"', '{tokens}', ...scripted('--tokens', 3).slice(1)];
  const { session } = await box.finish(...grid, ...load, ...server);
  const report = session.report();
  const { text, csv, vllm, trace } = exportsOf(session.folder, report);
  for (const format of Object.keys(EXPORT_FORMATS)) expect(text(format)).not.toContain('hunter2');

  const markdown = text('markdown');
  expect(markdown).toContain('**Best:** tokens=3 stage=-1 (configuration 0): goodput/s per worker');
  expect(markdown).toContain(`\n\`\`\`sh\n${report.configs?.[0]?.command}\n\`\`\`\n`);
  expect(markdown).toMatch(/^\| 1 \| `#0 tokens=3 stage=-1` \|.* SLO met \|$/m);
  expect(markdown).toMatch(/^\| – \| <code>&#35;1 tokens&#61;x&#124;y stage&#61;&#45;1<\/code> \|.* failed \|$/m);
  expect(markdown).toMatch(/^\| 1 concurrency 2 \| `tokens=3 stage=-1` \| 4 \|.* 100% \| met \|$/m);

  expect(csv()).toMatchObject(
    report.stages.map(({ stage, efficiency, ttft_ms }) => ({
      stage: String(stage),
      concurrency: String(stage + 1),
      rate_per_s: '',
      config: '0',
      rank: stage === report.best?.stage ? '1' : '',
      output_tokens: '12',
      slo_met: 'true',
      energy_j: '',
      ttft_p99_ms: String(ttft_ms.p99),
      cost_per_million_output_tokens: String(efficiency?.cost_per_million_output_tokens),
      param_tokens: '3',
      param_stage: '-1',
    })),
  );
  expect(vllm()).toMatchObject(
    report.stages.map(({ stage, duration_s, latency_ms, tpot_ms }) => ({
      date: expect.stringMatching(/^\d{8}-\d{6}$/),
      backend: 'openai-chat',
      model_id: 'scripted',
      num_prompts: 4,
      request_rate: 'inf',
      max_concurrency: stage + 1,
      max_concurrent_requests: stage + 1,
      total_input_tokens: 28,
      total_output_tokens: 12,
      request_goodput: expect.closeTo(4 / duration_s, 6),
      total_token_throughput: 40 / duration_s,
      median_e2el_ms: latency_ms.p50,
      'p99.9_tpot_ms': tpot_ms.p99_9,
      stage,
      tokens: '3',
      param_stage: '-1',
    })),
  );
  const { of } = trace();
  expect(of('config').map(({ name }) => name)).toEqual(['tokens=3 stage=-1', 'tokens=x|y stage=-1, failed']);
  expect(of('stage').map(({ name }) => name)).toEqual(['stage 0 concurrency 1', 'stage 1 concurrency 2']);
  expect(new Set(of('request').map(({ row }) => row))).toEqual(new Set(['requests 1', 'requests 2']));
  const waits = session.outputs().map(({ ttft_ms }) => expect.closeTo(ttft_ms, 2));
  expect(of('ttft').map(({ dur }) => dur / 1000)).toEqual(waits);
});

test("a run's failures and groups are marked, and the command prints nothing but the format", async () => {
  const box = new Box();
  const { url } = await mockServer((response, _, index) =>
    index === 1 ? response.writeHead(500).end('*ask* @admin') : response.end(GOOD_STREAM),
  );
  const data = ['--dataset', box.write('mix.csv', 'prompt,kind\na,<b>\nb,@all\nc,<b>\n'), '--group-by', 'kind'];
  const load = ['--rate', 200, '--arrival', 'constant', '--concurrency', 1, '--model', '=cmd()', '--gpu-price', 1];
  const { session } = await box.finish('--url', url, ...data, ...load);
  const { text, csv, vllm, trace } = exportsOf(session.folder, session.report());
  const markdown = text('markdown');
  expect(markdown).toContain('- **Requests:** 2 of 3 completed, 1 failed\n');
  expect(markdown).toMatch(/^- \*\*Cost:\*\* \S+ per million output tokens, .* \(1 worker at 1 an hour\)$/m);
  expect(markdown).toMatch(
    /^\| `@all` \| 0 \| 1 \|.*^\| `<b>` \| 2 \| 0 \|.*^\| `http_500` \| 1 \| `[^`]*@admin` \|$/ms,
  );
  expect(csv()).toMatchObject([{ model: "'=cmd()", rate_per_s: '200', failed: '1', config: '', slo_met: '' }]);
  const traffic = { request_rate: 200, burstiness: 'inf', max_concurrency: 1 };
  expect(vllm()).toMatchObject([{ ...traffic, completed: 2, failed: 1, request_goodput: null }]);
  const requests = trace().of('request');
  expect(requests.map(({ name, args }) => [name, args.group])).toEqual([
    ['request', '<b>'],
    ['failed: http_500', '@all'],
    ['request', '<b>'],
  ]);

  const printTo = async (stdout: number | 'pipe') => {
    const child = spawn(process.execPath, [BIN, 'report', '--format', 'perfetto'], {
      env: box.env,
      stdio: ['ignore', stdout, 'pipe'],
    });
    child.stdout?.destroy();
    const [said, [code]] = await Promise.all([child.stderr?.toArray(), once(child, 'close')]);
    return [code, said?.join('').split('\n')[0]];
  };
  const full = openSync('/dev/full', 'w');
  expect(await printTo(full)).toEqual([1, 'Cannot write the output: the disk is full.']);
  closeSync(full);
  expect(await printTo('pipe')).toEqual([0, '']);
  expect(await box.run('report', '--format', 'markdown')).toEqual({ code: 0, stdout: markdown, stderr: '' });
});

test("embeddings get vLLM's keys for pooling, and none for generation", async () => {
  const reply = JSON.stringify({ data: [{ embedding: [1] }, { embedding: [2] }], usage: { prompt_tokens: 60 } });
  const { url } = await mockServer((response) => response.end(reply));
  const { session } = await new Box().finish('--url', `${url}/v1/embeddings`, '--batch-size', 2, '--samples', 3);
  const report = session.report();
  const { text, csv, vllm } = exportsOf(session.folder, report);
  expect(vllm()).toMatchObject([
    { backend: 'openai-embeddings', total_input_sequences: 6, total_token_throughput: 180 / report.duration_s },
  ]);
  expect(text('vllm')).not.toMatch(/ttft|output/);
  expect(text('markdown')).toMatch(/^- \*\*Throughput:\*\* \S+ requests\/s, \S+ inputs\/s, \S+ input tokens\/s$/m);
  expect(csv()).toMatchObject([{ input_tokens: '180', output_tokens: '', ttft_p50_ms: '' }]);
});

test('a control is an instant within the job that it ends', async () => {
  const box = new Box();
  const session = await box.start('--grid', 'seconds=600', '--', 'sleep', '{seconds}');
  await session.until(({ samples }) => samples.in_flight === 1);
  await box.ok('kill', session.id, '--sample', 0);
  await session.ended();
  const { of } = exportsOf(session.folder, session.report()).trace();
  const [[job], [control]] = [of('job'), of('control')];
  expect(job).toMatchObject({ name: 'cancelled: killed', group: 'worker w0', args: { input: 'seconds=600' } });
  expect(control).toMatchObject({ name: 'kill-job', ph: 'i', args: { sample: 0 } });
  expect([job.ts < control.ts, control.ts < job.ts + job.dur]).toEqual([true, true]);
});

test('a session that never started exports what it has', async () => {
  const { session } = await new Box().finish('--samples', 1, '--', 'sh', '-c', 'echo "# *{port}*"; exit 3');
  const { text, csv, vllm, trace } = exportsOf(session.folder, session.report());
  expect(text('markdown')).toMatch(/^\*\*Failure:\*\* Worker w0 died .*<br>`# \*\d+\*`<br>/m);
  expect(csv()).toEqual([]);
  expect(vllm).toThrow('has no measured stage');
  expect(trace().of('session').at(-1)?.name).toBe('failed');
});

test('stored sessions export, with simulated data labelled and jobs refused by vllm', async () => {
  const box = new Box();
  cpSync(STORED, box.dir, { recursive: true });
  const open = async (name: string) => exportsOf(join(box.dir, name), await writeReport(join(box.dir, name)));
  for (const name of readdirSync(STORED)) {
    const { text, trace } = await open(name);
    expect(text('markdown') + text('csv')).not.toMatch(/undefined|NaN|null/);
    trace();
  }

  const sweep = await open('format-1-demo-sweep');
  expect(sweep.text('markdown')).toContain('> **Simulated:**');
  expect(sweep.csv().map(({ simulated }) => simulated)).toEqual(['true', 'true']);
  expect(sweep.vllm()).toMatchObject([
    { label: 'sweep-82ff-simulated', simulated: true, max_concurrent_requests: 2, max_output_tokens_per_s: 298 },
    { label: 'sweep-82ff-simulated', simulated: true, max_concurrent_requests: 4, max_output_tokens_per_s: 480 },
  ]);
  const { all } = sweep.trace();
  expect(all.filter(({ group }) => !String(group).endsWith(' (simulated)'))).toEqual([]);
  expect([...new Set(all.filter(({ ph }) => ph === 'C').map(({ name }) => name))]).toEqual(
    expect.arrayContaining(['GPU 1 utilization', 'GPU 1 memory', 'GPU 1 power', 'w0 waiting', 'w0 running']),
  );

  const jobs = await open('format-1-jobs');
  expect(jobs.text('markdown')).toContain('| Job | state | `x` | `score` | duration |');
  expect(jobs.vllm).toThrow('jobs-85d7 ran jobs');
  expect(jobs.trace().of('job')).toHaveLength(7);
  const crashed = (await open('format-1-crashed')).trace().of('job');
  expect(crashed.map(({ name }) => name).join()).toBe(
    'job 0,job 1,job 2,cancelled: interrupted,cancelled: interrupted',
  );
});

test('an unknown format, or one with --json, is a usage error', async () => {
  const box = new Box();
  const [unknown, both] = await Promise.all([
    box.run('report', '--format', 'markdwon'),
    box.run('report', '--format', 'csv', '--json'),
  ]);
  expect(unknown).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('Did you mean markdown?') });
  expect(both).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('do not go together') });
});
