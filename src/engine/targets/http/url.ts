import { API_NAMES, type ApiName, type OpenAiPlan } from '../../protocol/plan.js';
import { UsageError } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { API_ADAPTERS } from '../apis/adapters.js';

const API_PATHS = API_NAMES.map((name) => API_ADAPTERS[name].path).join('|');
const ENDPOINT = new RegExp(`(${API_PATHS})/*$`);
const AFTER_ADDRESS = new RegExp(`(/v1)?(${API_PATHS}|/models)?/*(?=\\?|$)`);
const AZURE_DEPLOYMENT = /\/openai\/deployments\/([^/?]+)/;
/** A path that ends like this, such as /v1beta/openai, /api/v4 or an Azure deployment, takes no /v1. */
const API_ROOT = /\/v\d[^/]*(\/openai)?$|\/openai\/deployments\/[^/]+$/;

export interface Location {
  origin: string;
  path: string;
}

export interface ServerUrl {
  address: string;
  /** An endpoint that the URL names keeps its path and query as they were written. */
  endpoint: { api: ApiName; path: string } | null;
}

export function parseServerUrl(written: string): ServerUrl {
  const full = (/^\w+:\/\//.test(written) ? written : `http://${written}`).trim();
  const url = URL.parse(full.replaceAll('{port}', '1'));
  if (url?.username || url?.password) {
    throw new UsageError('--url must not hold a user or password. Send them with --header-env Authorization=VAR.');
  }
  if (url === null || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError(`--url takes an address such as http://localhost:8000, not "${oneLine(written)}".`);
  }
  const [, path] = ENDPOINT.exec(url.pathname) ?? [];
  const api = API_NAMES.find((name) => API_ADAPTERS[name].path === path);
  return { address: full.replace(AFTER_ADDRESS, ''), endpoint: api ? { api, path: url.pathname + url.search } : null };
}

export function requestLocation(plan: OpenAiPlan, address: string, worker: number): Location {
  const location = locate(address, `/v1${API_ADAPTERS[plan.api].path}`);
  return { ...location, path: plan.paths?.[plan.urls.length === 1 ? 0 : worker] ?? location.path };
}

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
