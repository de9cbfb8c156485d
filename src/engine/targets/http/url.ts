import type { OpenAiPlan } from '../../protocol/plan.js';
import { UsageError } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';

const ENDPOINT = /(\/chat)?\/completions\/*$/;
const OTHER_API = /\/v\d\w*\/(embeddings|responses|messages|rerank)\/*$/;
const AZURE_DEPLOYMENT = /\/openai\/deployments\/([^/?]+)/;
/** A path that ends like this, such as /v1beta/openai, /api/v4 or an Azure deployment, takes no /v1. */
const API_ROOT = /\/v\d[^/]*(\/openai)?$|\/openai\/deployments\/[^/]+$/;

export interface Location {
  origin: string;
  /** With the query. */
  path: string;
}

/** What one `--url` says. */
export interface ServerUrl {
  /** The server's address, without `/v1` or an endpoint. It may hold `{port}`. */
  address: string;
  /** The endpoint that it names, if any, with its path and query as they were written. */
  endpoint: { api: OpenAiPlan['api']; path: string } | null;
}

/** Reads a server's URL in any of the ways in which people write it. */
export function parseServerUrl(written: string): ServerUrl {
  const full = (/^\w+:\/\//.test(written) ? written : `http://${written}`).trim();
  const url = URL.parse(full.replaceAll('{port}', '1'));
  if (url?.username || url?.password) {
    throw new UsageError('--url must not hold a user or password. Send them with --header-env Authorization=VAR.');
  }
  if (url === null || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError(`--url takes an address such as http://localhost:8000, not "${oneLine(written)}".`);
  }
  const [, otherApi] = OTHER_API.exec(url.pathname) ?? [];
  if (otherApi !== undefined) {
    throw new UsageError(
      `--url names the ${otherApi} API, and benchtop calls only chat and completions.\nGive the server's address, or one of those endpoints.`,
    );
  }
  const named = ENDPOINT.exec(url.pathname);
  return {
    address: full.replace(/(\/v1)?(\/chat\/completions|\/completions|\/models)?\/*(?=\?|$)/, ''),
    endpoint: named && { api: named[1] ? 'chat' : 'completions', path: url.pathname + url.search },
  };
}

/** Where the requests of the worker with this index go. `address` is its server's. */
export function requestLocation(plan: OpenAiPlan, address: string, worker: number): Location {
  const location = locate(address, plan.api === 'chat' ? '/v1/chat/completions' : '/v1/completions');
  return { ...location, path: plan.paths?.[plan.urls.length === 1 ? 0 : worker] ?? location.path };
}

/** Joins a server's address, which may have a path and a query of its own, with an API path. */
export function locate(address: string, apiPath: string): Location {
  const url = new URL(address);
  const base = url.pathname.replace(/\/+$/, '');
  const path = API_ROOT.test(base) ? apiPath.replace(/^\/v1/, '') : apiPath;
  return { origin: url.origin, path: base + path + url.search };
}

/** An Azure URL names its model's deployment, and lists no models. */
export function deploymentIn(address: string): string | null {
  return AZURE_DEPLOYMENT.exec(address)?.[1] ?? null;
}
