import { expect, test } from 'vitest';
import { FILLED, JobBox } from '../support/job-box.js';

test('reorder, remove and requeue the jobs of a queue in a terminal', async () => {
  const box = JobBox.withGpus(FILLED);
  for (const name of ['aa', 'bb', 'cc']) await box.add(name);
  const tmux = box.terminal(['attach', 'queue'], { rows: 30 });
  await tmux.waitFor(/WAITING.*3 waiting.*0 +waiting .* aa +for a free GPU\n.*bb.*\n.*cc/s);

  tmux.keys('G');
  await tmux.waitFor(/> +2 +waiting/);
  tmux.keys('F');
  await tmux.waitFor(/> +2 +waiting.*\n +0 +waiting/);
  tmux.keys('j', 'x');
  await tmux.waitFor(/Remove job 0 /);
  tmux.keys('y');
  await tmux.waitFor(/> +0 +removed/);

  box.nvml.script({ gpus: [{}] });
  await tmux.waitFor(/RUNNING.*2 +running.*1 +waiting/s);
  tmux.keys('j', 'a');
  await tmux.waitFor(/End job 2 /);
  tmux.keys('y');
  await box.expectStarted('cc:0', 'cc:0');
  box.release();
  await tmux.waitFor(/\[exit \d+\]/);
});

test('browse an ended grid: sort it by its metric, and see a line for each job', async () => {
  const box = JobBox.withGpus({}, {});
  const job = ['sh', '-c', 'echo loss=9; until [ -e go ]; do sleep 0.02; done; echo "loss=$0"', '{x}'];
  const flags = ['--name', 'grid', '--workers', 2, '--grid', 'x=3,1', '--metric', 'loss=loss=(\\S+)'];
  const live = box.terminal(['run', ...flags, '--', ...job]);
  await live.waitFor(/0 +running +3 .* 9 *\n +1 +running +1 .* 9/);
  box.release();
  await live.waitFor('[exit 0]');

  const tmux = box.terminal(['attach', 'grid'], { columns: 160, rows: 40 });
  await tmux.waitFor(/loss +#0 3 +#1 1/);
  tmux.keys('o');
  expect(await tmux.waitFor('loss↑')).toMatch(/loss↑.*\n +1 +done +1 .*\n +0 +done +3 /);
});
