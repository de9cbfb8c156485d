import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import { WORDS } from '../../../src/engine/datasets/text-generator.js';

/** The words that are one token each. Any other takes a token for each letter. */
export const WHOLE_WORDS = WORDS.filter((_, index) => index % 2 === 0);

export function smallTokenizer(words = WHOLE_WORDS) {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'].flatMap((letter) => [letter, `##${letter}`]);
  const vocab = Object.fromEntries(['[UNK]', ...letters, ...words].map((token, id) => [token, id]));
  return JSON.stringify({
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: { type: 'WhitespaceSplit' },
    post_processor: null,
    decoder: null,
    model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
  });
}

export function put(path: string, content = smallTokenizer()) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** A stand-in for the model hub, on loopback. */
export async function mockHub(
  answer: (response: ServerResponse, request: IncomingMessage) => unknown = (response) =>
    response.end(smallTokenizer()),
) {
  const requests: { url?: string; authorization?: string }[] = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    answer(response, request);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, requests, env: { HF_ENDPOINT: url, HF_HUB_OFFLINE: '0', no_proxy: '127.0.0.1' } };
}
