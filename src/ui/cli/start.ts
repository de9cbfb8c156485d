import { endSpareEngine } from '../../engine/client/engine-process.js';
import { launchEngine } from '../../engine/client/launch-engine.js';
import type { Continuation, Launch } from '../../engine/plan/launch.js';
import type { Settings } from '../../engine/plan/options.js';
import { say } from './output/print.js';
import { isPiped, savePipedDataset } from './piped-dataset.js';

type WatchModule = typeof import('./watch.js');

export async function startNew(settings: Settings, label: string | null, simulated: boolean): Promise<number> {
  const dryRun = settings['dry-run'] ? (await import('./output/dry-run.js')).dryRun : null;
  const launch: Launch = { settings, label, simulated };
  let client: WatchModule | undefined;
  const option = settings.commands === undefined ? 'dataset' : 'commands';
  const file = settings[option];
  if (file !== undefined && isPiped(file)) {
    // A pipe may take hours, and an upgrade may replace our files meanwhile.
    await endSpareEngine();
    if (dryRun === null) client = await loadClient(settings);
    launch.datasetCopy = await savePipedDataset(file, option);
  }
  return dryRun ? dryRun(launch) : startAndWatch(launch, client);
}

/** Starts an engine and, unless told to detach, stays with its session. Returns the exit code. */
export async function startAndWatch(launch: Launch | Continuation, loaded?: WatchModule): Promise<number> {
  const { detach = false, 'no-ui': plain = false } = launch.settings;
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());
  // The engine comes first, and the rest loads while it starts.
  const [{ folder }, { announce, watch }] = await Promise.all([
    launchEngine(launch, interrupt.signal, say),
    loaded ?? loadClient(launch.settings),
  ]);
  if (detach && !interrupt.signal.aborted) return announce(folder);
  const quitCancels = 'simulated' in launch && launch.simulated;
  return watch(folder, { plain, readOnly: false, quitCancels, cancelOn: interrupt.signal });
}

async function loadClient({ detach, 'no-ui': plain }: Settings): Promise<WatchModule> {
  const client = await import('./watch.js');
  if (process.stdout.isTTY && !detach && !plain) await client.loadDashboard();
  return client;
}
