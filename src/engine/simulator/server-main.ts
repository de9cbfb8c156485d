import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { EXIT, messageOf } from '../util/errors.js';
import { formatInteger } from '../util/format.js';
import { Batcher } from './batcher.js';
import { GpuLoadModel } from './gpu-load.js';
import { openIterationFeed } from './iteration-feed.js';
import { FOLDER_VARIABLE, LoadFile } from './load-file.js';
import { MODEL } from './model.js';
import { createSimulatedServer } from './server.js';

const PUBLISH_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 1000;
const SHARDS = 3;
/** A burst opens thousands of connections at once. */
const BACKLOG = 4096;

await main();

async function main(): Promise<void> {
  const port = portArgument();
  const gpus = (process.env.CUDA_VISIBLE_DEVICES ?? '0').split(',').filter((id) => /^\d+$/.test(id));
  const batcher = new Batcher(batchLimitArgument(), gpus.length || 1);
  let shardsLoaded = 0;
  const address = process.env.BENCHTOP_ITERATION_ADDRESS;
  const endFeed = address
    ? await openIterationFeed(address, batcher).catch((error) => log(`no iteration records: ${messageOf(error)}`))
    : undefined;

  const server = createSimulatedServer(batcher, () => shardsLoaded === SHARDS);
  server.on('error', (error) => quit(`cannot listen on port ${port}: ${messageOf(error)}`, EXIT.failed));
  server.listen({ port, host: '127.0.0.1', backlog: BACKLOG }, () => {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    log(`loading ${MODEL.id} on GPU ${gpus.join(',') || 'none'}, to serve at ${url}`);
    const loading = setInterval(() => {
      log(`loaded shard ${++shardsLoaded}/${SHARDS}`);
      if (shardsLoaded < SHARDS) return;
      clearInterval(loading);
      log('ready');
      logProgress(batcher);
    }, MODEL.loadMs / SHARDS);
  });

  const folder = process.env[FOLDER_VARIABLE];
  if (folder && gpus.length > 0) {
    const file = new LoadFile(folder);
    const load = new GpuLoadModel(gpus.map(Number));
    const publish = (): void => file.publish(load.next(batcher.state(), shardsLoaded / SHARDS, performance.now()));
    setInterval(publish, PUBLISH_INTERVAL_MS);
    process.on('exit', () => file.remove());
  }

  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.on(signal, async () => {
      await endFeed?.();
      quit(`${signal}, shutting down`, EXIT.ok);
    });
  }
  // A log that nobody reads any more is no reason to stop serving.
  process.stdout.on('error', () => {});
}

function portArgument(): number {
  const port = argument('port') ?? '';
  if (/^\d+$/.test(port) && Number(port) <= 65_535) return Number(port);
  return quit('give a port from 0 to 65535: --port 8000', EXIT.usage);
}

function batchLimitArgument(): number {
  const limit = argument('max-num-seqs') ?? String(MODEL.batchLimit);
  return /^[1-9]\d*$/.test(limit) ? Number(limit) : quit('error: --max-num-seqs must be 1 or more', EXIT.usage);
}

function argument(name: string): string | undefined {
  return parseArgs({ options: { [name]: { type: 'string' } }, strict: false }).values[name]?.toString();
}

function logProgress(batcher: Batcher): void {
  let previous = { atMs: performance.now(), generatedTokens: 0 };
  setInterval(() => {
    const { running, waiting, cacheTokens, generatedTokens } = batcher.state();
    const atMs = performance.now();
    const rate = ((generatedTokens - previous.generatedTokens) * 1000) / (atMs - previous.atMs);
    const cachePercent = Math.round((100 * cacheTokens) / MODEL.cacheTokens);
    log(`batch ${running}/${batcher.limit}, ${waiting} waiting, cache ${cachePercent}%, ${formatInteger(rate)} tok/s`);
    previous = { atMs, generatedTokens };
  }, LOG_INTERVAL_MS);
}

function log(message: string): void {
  process.stdout.write(`${new Date().toTimeString().slice(0, 8)} [simulated] ${message}\n`);
}

function quit(message: string, exitCode: number): never {
  log(message);
  process.exit(exitCode);
}
