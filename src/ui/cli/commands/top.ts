import { publicStatus } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { themeOf } from '../../terminal/theme.js';
import { topPage } from '../../top/frame.js';
import { showTop } from '../../top/screen.js';
import { type MachineView, ownersOf } from '../../top/view.js';
import { paint } from '../../widgets/line.js';
import type { Args } from '../command.js';
import { MachineMonitor, readMachine } from '../machine-monitor.js';
import { printJson } from '../output/print.js';

const PIPED_COLUMNS = 120;

export async function top({ flags }: Args): Promise<number> {
  const { stdin, stdout, env } = process;
  const drawable = stdout.isTTY && env.TERM !== 'dumb';
  if (flags.json) printJson(asJson(await readMachine()));
  else if (flags.once || !drawable || !stdin.isTTY) {
    const columns = stdout.columns || PIPED_COLUMNS;
    const theme = { ...themeOf(), ...(drawable ? {} : { colour: false }) };
    const rows = topPage(await readMachine(), columns).map((line) => paint(line, columns, theme));
    stdout.write(rows.map((row) => `${row.trimEnd()}\n`).join(''));
  } else {
    const monitor = new MachineMonitor();
    await showTop((show) => monitor.start(show)).finally(() => monitor.close());
  }
  return EXIT.ok;
}

function asJson(view: MachineView): object {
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
