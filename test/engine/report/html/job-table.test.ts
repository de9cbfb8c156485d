import { expect, test } from 'vitest';
import { job, openingJobs, pageOf, printed } from './record.js';

test('a long table keeps the completed jobs at both ends, and the value of a failed job is not sorted by', async () => {
  const ids = [...Array(900).keys()];
  const failed = { error: { kind: 'exit_1', message: 'no' } };
  const { source } = await pageOf({
    events: openingJobs(),
    attempts: ids.map((id) => job(id, 0, 1000, id < 300 ? failed : {})),
    metrics: ids.map((id) => printed(id, 1, { loss: id + 0.5 })),
  });
  for (const cell of ['<data value="300.5">', '<data value="899.5">', '<data value="">0.5'])
    expect(source).toContain(cell);
});
