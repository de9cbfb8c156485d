import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';
import { Box } from '../support/box.js';

const MAKE_MODEL = fileURLToPath(new URL('make-tiny-gguf.mjs', import.meta.url));
const TOPICS = ['the tides', 'a café in Zürich', '東京の天気', 'a "quoted"\nline break', 'rockets 🚀'];

/** A box with llama-server on its PATH, and `tiny.gguf` and `prompts.jsonl` in its folder. */
export function llamaBox(env: Record<string, string> = {}) {
  const box = new Box({ PATH: [process.env.PATH, dirname(inject('llamaServer'))].join(delimiter), ...env });
  execFileSync(process.execPath, [MAKE_MODEL, 'tiny.gguf'], { cwd: box.dir });
  const rows = Array.from({ length: 40 }, (_, row) => ({ prompt: `${row}: Describe ${TOPICS[row % TOPICS.length]}.` }));
  box.write('prompts.jsonl', rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  return box;
}

/** Starts a llama-server that benchtop does not own, and resolves with its URL once the model is loaded. */
export async function startLlama(box: Box, ...flags: string[]) {
  const port = await freePort();
  const args = [
    '--model',
    'tiny.gguf',
    '--host',
    '127.0.0.1',
    '--port',
    String(port),
    '--threads',
    '1',
    '--parallel',
    '4',
  ];
  const server = spawn('llama-server', [...args, ...flags], { cwd: box.dir, env: box.env });
  onTestFinished(() => void server.kill('SIGKILL'));
  let log = '';
  for (const stream of [server.stdout, server.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      log = (log + text).slice(-4000);
    });
  }
  const url = `http://127.0.0.1:${port}`;
  for (const deadline = Date.now() + 60_000; !(await isHealthy(url)); await sleep(50)) {
    const ended = server.exitCode !== null || server.signalCode !== null;
    if (ended || Date.now() > deadline) throw new Error(`llama-server did not get ready:\n${log}`);
  }
  return url;
}

/** The tokens that the server has read and written so far, by its own count. */
export async function serverTokens(url: string) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  const counter = (name: string) => Number(new RegExp(`^llamacpp:${name} (\\S+)$`, 'm').exec(metrics)?.[1]);
  return { input: counter('prompt_tokens_total'), output: counter('tokens_predicted_total') };
}

async function isHealthy(url: string) {
  try {
    const response = await fetch(`${url}/health`, { signal: AbortSignal.timeout(5000) });
    await response.text();
    return response.ok;
  } catch {
    return false;
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
