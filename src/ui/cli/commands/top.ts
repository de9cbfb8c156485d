import { publicStatus } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { type MachineView, ownersOf } from '../../state/machine.js';
import { themeOf } from '../../terminal/theme.js';
import type { Args } from '../command.js';
import { readMachine } from '../machine-monitor.js';
import { printJson } from '../output/print.js';

const PIPED_COLUMNS = 120;

export async function top({ flags }: Args): Promise<number> {
  const { stdin, stdout, env } = process;
  const drawable = stdout.isTTY && env.TERM !== 'dumb';
  if (flags.json) printJson(asJson(await readMachine()));
  else if (flags.once || !drawable || !stdin.isTTY) {
    const columns = stdout.columns || PIPED_COLUMNS;
    const theme = { ...themeOf(), ...(drawable ? {} : { colour: false }) };
    const [machine, { renderTopPage }] = await Promise.all([readMachine(), import('../../apps/top.js')]);
    stdout.write(`${renderTopPage(machine, columns, theme)}\n`);
  } else await (await import('../top-screen.js')).showTop();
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
