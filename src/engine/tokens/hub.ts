import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { codeOf, messageOf } from '../util/errors.js';

export const FILE_NAME = 'tokenizer.json';
export const MAX_BYTES = 128 * 1024 * 1024;
export const TOO_LARGE = `it is larger than ${MAX_BYTES / 1024 / 1024} MiB`;

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const MAX_REDIRECTS = 5;
const LIMITS = { silenceMs: 10_000, totalMs: 60_000, bytes: MAX_BYTES };

interface Hub {
  endpoint?: string;
  token?: string;
}

export async function download(name: string, { endpoint, token }: Hub, limits = LIMITS): Promise<string> {
  const start = URL.parse(`${(endpoint || DEFAULT_ENDPOINT).replace(/\/+$/, '')}/${name}/resolve/main/${FILE_NAME}`);
  if (start === null || !/^https?:$/.test(start.protocol)) throw new Error('HF_ENDPOINT is not an http(s) address');
  const { silenceMs, totalMs } = limits;
  const dispatcher = new EnvHttpProxyAgent({
    connectTimeout: silenceMs,
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
  });
  const signal = AbortSignal.timeout(totalMs);
  let isTokenRefused = false;
  try {
    for (let url = start, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      // Large files are served from other hosts, which must not see the token.
      const authorization = token && !isTokenRefused && url.origin === start.origin ? `Bearer ${token}` : undefined;
      const headers = { 'user-agent': 'benchtop', authorization };
      const response = await request(url, { dispatcher, signal, headers });
      if (response.statusCode === 200) return await whole(response, limits.bytes);
      await response.body.dump();
      if (response.statusCode === 401 && authorization !== undefined) {
        // A token that was saved long ago may have expired, and a public model needs none.
        isTokenRefused = true;
        continue;
      }
      const { location } = response.headers;
      if (response.statusCode >= 400 || typeof location !== 'string')
        throw new Error(refusal(response.statusCode, Boolean(token)));
      url = new URL(location, url);
    }
    throw new Error('it redirects too often');
  } catch (error) {
    const late = signal.aborted || codeOf(error)?.endsWith('_TIMEOUT');
    throw new Error(
      `the download from ${start.host} failed: ${late ? 'it took too long' : messageOf(error) || codeOf(error)}`,
    );
  } finally {
    await dispatcher.destroy();
  }
}

async function whole({ body }: Dispatcher.ResponseData, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function refusal(status: number, hasToken: boolean): string {
  if (status === 401 || status === 403) {
    const step = hasToken
      ? 'your token has expired or gives no access to it'
      : 'a gated one needs --tokenizer, and either hf auth login or HF_TOKEN';
    return `HTTP ${status}, so the model is unknown or gated (${step})`;
  }
  return status === 404 ? `HTTP 404, so it has no ${FILE_NAME} of that name` : `HTTP ${status}`;
}
