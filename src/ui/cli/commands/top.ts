import { publicStatus } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { themeOf } from '../../terminal/theme.js';
import { topPage } from '../../top/frame.js';
import { showTop } from '../../top/screen.js';
import { type BoxView, ownersOf } from '../../top/view.js';
import { paint } from '../../widgets/line.js';
import { BoxWatcher, lookAtBox } from '../box-watcher.js';
import type { Args } from '../command.js';
import { printJson } from '../output/print.js';

const PIPED_COLUMNS = 120;

export async function top({ flags }: Args): Promise<number> {
  const { stdin, stdout, env } = process;
  const drawable = stdout.isTTY && env.TERM !== 'dumb';
  if (flags.json) printJson(asJson(await lookAtBox()));
  else if (flags.once || !drawable || !stdin.isTTY) {
    const columns = stdout.columns || PIPED_COLUMNS;
    const look = { ...themeOf(), ...(drawable ? {} : { colour: false }) };
    const rows = topPage(await lookAtBox(), columns).map((line) => paint(line, columns, look));
    stdout.write(rows.map((row) => `${row.trimEnd()}\n`).join(''));
  } else {
    const watcher = new BoxWatcher();
    await showTop((show) => watcher.start(show)).finally(() => watcher.close());
  }
  return EXIT.ok;
}

function asJson(view: BoxView): object {
  const { host, hostUse, sampler, gpus, sessions } = view;
  const owners = ownersOf(view);
  return {
    host,
    host_use: hostUse,
    sampler,
    gpus: gpus.map((gpu) => ({
      ...gpu,
      processes: gpu.processes?.map((each) => ({ ...each, worker: owners.get(each.pid)?.worker ?? null })) ?? null,
    })),
    sessions: sessions.map(({ snapshot, answering }) => ({ ...publicStatus(snapshot), answering })),
  };
}
