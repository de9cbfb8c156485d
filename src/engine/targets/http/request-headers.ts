import type { OpenAiPlan } from '../../protocol/plan.js';
import { isSecret } from '../../secrets/names.js';
import { API_ADAPTERS } from '../apis/adapters.js';

export function requestHeaders(plan: OpenAiPlan, env: NodeJS.ProcessEnv): Record<string, string> {
  const key = plan.api_key_env === null ? null : (env[plan.api_key_env]?.trim() ?? '');
  const entries = [
    ['content-type', 'application/json'],
    ['user-agent', 'benchtop'],
    ...(key === null ? [] : [['authorization', `Bearer ${key}`]]),
    ...Object.entries(API_ADAPTERS[plan.api].headers?.(key) ?? {}),
    ...Object.entries(plan.headers),
    ...Object.entries(plan.header_env).map(([name, variable]) => [name, env[variable]?.trim()]),
  ];
  return Object.fromEntries(entries.map(([name, value]) => [name?.toLowerCase(), value]));
}

/** Lists the secrets that requests carry, since a server may echo them. */
export function sentSecrets(plan: OpenAiPlan, env: NodeJS.ProcessEnv): string[] {
  const named = Object.entries(plan.headers);
  for (const url of plan.urls) named.push(...new URLSearchParams(/\?(.*)/.exec(url)?.[1]?.replaceAll('+', '%2B')));
  JSON.stringify(plan.extra_body, (name, value: unknown) => {
    if (typeof value === 'string') named.push([name, value]);
    return value;
  });
  const variables = [plan.api_key_env ?? '', ...Object.values(plan.header_env)];
  return [
    ...variables.map((variable) => env[variable]?.trim() ?? ''),
    ...named.filter(([name, value]) => isSecret(name, value)).map(([, value]) => value),
  ];
}
