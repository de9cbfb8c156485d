import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';

test('--on-fail runs once for a job that has used its retries, and --on-end runs last, with the report written', async () => {
  const box = new Box();
  const onFail =
    'echo "$BENCHTOP_EVENT $BENCHTOP_JOB $BENCHTOP_ATTEMPTS $BENCHTOP_ERROR_KIND $BENCHTOP_PARAMS" >> told';
  const onEnd = 'test -s "$BENCHTOP_REPORT" && echo "$BENCHTOP_EVENT $BENCHTOP_COMPLETED $BENCHTOP_FAILED" >> told';
  const script = '[ "$1" = flaky ] && ! mkdir tried || { echo CUDA out of memory >&2; exit 1; }';
  const { code, session } = await box.finish(
    ...['--grid', 'x=flaky,$(touch ran)', '--retries', 1, '--on-fail', `${onFail}; echo "$BENCHTOP_ERROR"`],
    ...['--on-end', onEnd, '--', 'sh', '-c', script, '_', '{x}'],
  );
  expect(code).toBe(1);
  expect(readFileSync(join(box.dir, 'told'), 'utf8')).toBe(
    'job_failed 1 2 cuda_oom {"x":"$(touch ran)"}\nsession_ended 1 1\n',
  );
  expect(existsSync(join(box.dir, 'ran'))).toBe(false);
  expect(session.read('hooks.log')).toContain('--on-fail for job 1: exit code 0\nout of GPU memory');
  await box.expectNothingLeft();
});

test("a hook that hangs holds up no job, and one that fails gives a warning but keeps the session's exit code", async () => {
  const box = new Box();
  const { code, stderr, session } = await box.finish(
    ...['--grid', 'x=false,true', '--max-error-rate', '100%', '--on-end', 'echo no route >&2; exit 7'],
    ...['--on-fail', 'until [ -e "$BENCHTOP_FOLDER/result_summary.json" ]; do sleep 0.02; done'],
    ...['--', 'env', '{x}'],
  );
  expect(code).toBe(0);
  expect(stderr).toContain('--on-end failed for the session (exit code 7). Its error: no route');
  expect(session.read('hooks.log')).toContain('--on-fail for job 0: exit code 0');
});

test("a webhook's path is not stored, so continue says that the hook will not run", async () => {
  const box = new Box();
  const onEnd = 'echo http://127.0.0.1/services/T0PSECRET123 | tee -a told';
  const { session } = await box.finish('--on-end', onEnd, '--', 'test', '-e', 'told');
  await box.ok('continue', '--retry-failed');
  expect(readFileSync(join(box.dir, 'told'), 'utf8')).toBe('http://127.0.0.1/services/T0PSECRET123\n');
  expect(session.report().warnings).toMatchObject([{ code: 'hook_not_stored' }]);
  for (const file of ['hooks.log', 'session.json', 'runtime_settings.json', 'events.db', 'report.html'])
    expect(session.read(file)).not.toContain('T0PSECRET123');
});
