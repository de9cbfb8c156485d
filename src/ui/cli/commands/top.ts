import { publicStatus } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { type MachineView, ownersOf } from '../../state/machine.js';
import { themeOf } from '../../terminal/theme.js';
import type { Args } from '../command.js';
import { readMachine } from '../machine-monitor.js';
import { namesNodes } from '../nodes/flags.js';
import { printJson } from '../output/print.js';

const PIPED_COLUMNS = 120;

export async function top(args: Args): Promise<number> {
  const { flags } = args;
  const launchers = namesNodes(args) ? await (await import('../nodes/launchers.js')).launchersOf(args) : null;
  const read = async (): Promise<MachineView> =>
    launchers ? (await import('../nodes/nodes-monitor.js')).readNodes(launchers) : readMachine();
  const { stdin, stdout, env } = process;
  const drawable = stdout.isTTY && env.TERM !== 'dumb';
  if (flags.json) printJson(asJson(await read()));
  else if (flags.once || !drawable || !stdin.isTTY) {
    const columns = stdout.columns || PIPED_COLUMNS;
    const theme = { ...themeOf(), ...(drawable ? {} : { colour: false }) };
    const [machine, { renderTopPage }] = await Promise.all([read(), import('../../apps/top.js')]);
    stdout.write(`${renderTopPage(machine, columns, theme)}\n`);
  } else if (launchers) await (await import('../nodes/nodes-screen.js')).showNodes(launchers);
  else await (await import('../top-screen.js')).showTop();
  return EXIT.ok;
}

function asJson(view: MachineView): object {
  const { host, hostUse, sampler, gpus, sessions, nodes } = view;
  return {
    host,
    host_use: hostUse,
    sampler,
    nodes: nodes?.map(({ host, state, cause, hostUse, sampler }) => ({
      host,
      state,
      cause,
      host_use: hostUse,
      sampler,
    })),
    gpus: gpus.map((gpu) => {
      const owners = ownersOf(view, gpu.host);
      const processes = gpu.processes?.map((each) => ({ ...each, worker: owners.get(each.pid)?.worker ?? null }));
      return { ...gpu, processes: processes ?? null };
    }),
    sessions: sessions.map(({ snapshot, answering }) => ({ ...publicStatus(snapshot), answering })),
  };
}
