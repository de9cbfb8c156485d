import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { API_TRAITS } from '../protocol/apis.js';
import type { OpenAiPlan, TargetKind, TargetPlan } from '../protocol/plan.js';
import { requestBody } from '../targets/apis/adapters.js';
import { askedBy, limitIn } from '../targets/apis/openai-request.js';
import { parseServerUrl, type ServerUrl } from '../targets/http/url.js';
import { UsageError } from '../util/errors.js';
import { formatInteger, pluralize } from '../util/format.js';
import type { IntegerRange } from '../util/values.js';
import type { TargetNeeds } from '../workers/worker-command.js';
import { checkApiOptions } from './api-options.js';
import type { Settings } from './options.js';

const SYNTHETIC_MAX_TOKENS = 128;
const RESERVED_HEADERS = ['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade'];

export function planTarget(settings: Settings, kind: TargetKind): TargetPlan {
  if (kind === 'openai') return planOpenAi(settings, process.env);
  if (kind !== 'torchserve') return { kind };
  const folder = resolve(settings.model ?? '');
  if (settings.model === undefined || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(
      "TorchServe's worker needs --model to be the model's folder, with its handler in it. Unzip a .mar file first.",
    );
  }
  return { kind, folder, handler: settings.handler ?? 'handler.py' };
}

export function planOpenAi(settings: Settings, env: NodeJS.ProcessEnv): OpenAiPlan {
  const keyVariable = settings['api-key-env'] ?? null;
  const headers = splitPairs(settings.header, /\s*[:=]\s*/);
  const headerEnv = splitPairs(settings['header-env'], /=/);
  if (keyVariable !== null) checkSecretVariable('api-key-env', keyVariable, env);
  for (const variable of Object.values(headerEnv)) checkSecretVariable('header-env', variable, env);
  const reserved = Object.keys({ ...headers, ...headerEnv }).find((name) =>
    RESERVED_HEADERS.includes(name.toLowerCase()),
  );
  if (reserved)
    throw new UsageError(`The header ${reserved} belongs to the connection, and cannot be set. Leave it out.`);
  const extra = settings['extra-body'] ?? {};
  if (new Set([extra.max_tokens, extra.max_completion_tokens].filter((limit) => typeof limit === 'number')).size > 1)
    throw new UsageError('--extra-body has a max_tokens and a max_completion_tokens that disagree. Leave one out.');
  const urls = (settings.url ?? []).map(parseServerUrl);
  const api = chooseApi(settings.api, urls);
  checkApiOptions(settings, api);
  const { generates } = API_TRAITS[api];
  const exact = settings['output-tokens'];
  const usual = generates && settings.dataset === undefined ? SYNTHETIC_MAX_TOKENS : null;
  return {
    kind: 'openai',
    urls: urls.map(({ address }) => address),
    paths: urls.map(({ endpoint }) => endpoint?.path ?? null),
    api,
    api_key_env: keyVariable,
    headers,
    header_env: headerEnv,
    extra_body: extra,
    // With a range, each row has a length of its own.
    max_tokens: Array.isArray(exact) ? null : (exact ?? settings['max-tokens'] ?? usual),
    ignore_eos: exact !== undefined || (settings['ignore-eos'] ?? false),
    stream: generates && !settings['no-stream'],
  };
}

/** Describes the output length that the options set instead of any row's own. */
export function describeReplies(settings: Settings, target: TargetPlan): string | null {
  if (target.kind !== 'openai') return null;
  const range = settings['output-tokens'];
  const drawn = Array.isArray(range) ? { tokens: range[1], exact: true } : undefined;
  const body = requestBody(target, null, { input: '', output: drawn });
  const limit = limitIn(body);
  // An API's own default for the limit does not replace a row's length.
  if (limit === null || (target.max_tokens ?? drawn ?? limitIn(target.extra_body)) === null) return null;
  const tokens = Array.isArray(range) && limitIn(target.extra_body) === null ? range : limit;
  return `replies of ${askedBy(body).exact ? '' : 'at most '}${describeRange(tokens, 'token')}`;
}

export function describeRange(span: IntegerRange, unit: string): string {
  const [least, most] = typeof span === 'number' ? [span, span] : span;
  return least === most ? pluralize(least, unit) : `${formatInteger(least)} to ${formatInteger(most)} ${unit}s`;
}

/** An endpoint in `--url` decides the API, since it is used as written. */
function chooseApi(asked: Settings['api'], urls: ServerUrl[]): OpenAiPlan['api'] {
  const [named, another] = new Set(urls.flatMap(({ endpoint }) => endpoint?.api ?? []));
  if (another !== undefined)
    throw new UsageError(
      `One --url names the ${named} endpoint and another the ${another} endpoint. Use one API in a run.`,
    );
  if (named !== undefined && asked !== undefined && named !== asked)
    throw new UsageError(
      `--url names the ${named} endpoint, but --api is ${asked}. Leave out --api, or change the URL.`,
    );
  return named ?? asked ?? 'chat';
}

function splitPairs(entries: string[] | undefined, separator: RegExp): Record<string, string> {
  return Object.fromEntries(
    (entries ?? []).map((entry) => {
      const match = separator.exec(entry);
      return [entry.slice(0, match?.index), entry.slice((match?.index ?? 0) + (match?.[0].length ?? 0))];
    }),
  );
}

function checkSecretVariable(flag: string, variable: string, env: NodeJS.ProcessEnv): void {
  const value = env[variable]?.trim();
  // What does not look like a variable's name may be the secret itself, so it is not echoed.
  const name = /^[A-Z_][A-Z0-9_]*$/.test(variable) ? variable : 'that it names';
  if (!value)
    throw new UsageError(
      `--${flag}: the variable ${name} is not set.\nExport the secret in a variable, and give that variable's name.`,
    );
  if (/[^\x20-\x7e]/.test(value))
    throw new UsageError(`--${flag}: the variable ${name} holds characters that a header cannot. Set it again.`);
}

/** Returns what a kind of target needs of the workers that serve it. */
export function workerNeeds(target: TargetPlan): TargetNeeds {
  if (target.kind === 'openai') return { urls: target.urls.length > 0 ? target.urls : ['http://127.0.0.1:{port}'] };
  return target.kind === 'torchserve' ? { readyLine: 'Torch worker started.', pythonPath: target.folder } : {};
}
