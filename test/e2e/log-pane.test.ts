import { expect, test } from 'vitest';
import { Box } from '../support/box.js';

const JOB = String.raw`
until [ "$1" = 0 ] || [ -e go ]; do sleep 0.05; done
echo "needle $1"; seq -f 'line %.0f' 50000
printf '\033]2;retitled\007\033[2J\033[H\033[38;5;208morange %s\033[0m\n' "$1"
printf 'bar 1\rbar 2' >&2
exec sleep 120`;

test("read, scroll, search, merge and filter the jobs' logs in a terminal", async () => {
  const box = new Box({ NO_COLOR: undefined, LC_ALL: 'C.UTF-8' });
  const job = ['sh', box.write('job.sh', JOB), '{sample}'];
  const tmux = box.terminal(['run', '--workers', 2, '--samples', 2, '--', ...job], { columns: 100, rows: 40 });
  const enter = async (key: string, prompt: string, text: string) => {
    tmux.keys(key);
    await tmux.waitFor(`${prompt}: `);
    tmux.paste(text);
    await tmux.waitFor(`${prompt}: ${text}`);
    tmux.keys('Enter');
  };
  await tmux.waitFor('#0  orange 0');
  await tmux.waitFor('#0 ┃bar 2');
  expect(tmux.screen({ styled: true })).toMatch(/\[38;5;208m\S*orange 0/);
  expect(tmux.variable('pane_title')).not.toBe('retitled');

  tmux.keys('4', 'Home');
  await tmux.waitFor(/at the start.*\n#0 {2}needle 0\n/);
  await enter('/', 'search', 'line 31234');
  await tmux.waitFor(/line 31233\n#0 \*line 31234\n/);

  box.write('go', '');
  tmux.keys('m');
  await tmux.waitFor('w1 #1 ┃bar 2');
  await enter('&', 'filter', 'needle');
  await tmux.waitFor(/w0 #0 {2}needle 0\nw1 #1 {2}needle 1\n/);
  tmux.keys('X', 'y');
  await tmux.waitFor('[exit 130]');
  await box.expectNothingLeft();
});
