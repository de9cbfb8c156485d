import type { Row } from '../../protocol/dataset.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import { isSecret } from '../../secrets/redactor.js';
import { tokenCount } from '../json.js';

/** The headers of every request. A key is sent only when the plan names its variable. */
export function requestHeaders(plan: OpenAiPlan, env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = [
    ['content-type', 'application/json'],
    ['user-agent', 'benchtop'],
    ...(plan.api_key_env === null ? [] : [['authorization', `Bearer ${env[plan.api_key_env]?.trim()}`]]),
    ...Object.entries(plan.headers),
    ...Object.entries(plan.header_env).map(([name, variable]) => [name, env[variable]?.trim()]),
  ];
  return Object.fromEntries(entries.map(([name, value]) => [name?.toLowerCase(), value]));
}

/** `--extra-body` beats the other flags, and they beat the row's own fields. */
export function requestBody(
  plan: OpenAiPlan,
  model: string | null,
  row: Row,
  refusesMaxTokens = false,
): Record<string, unknown> {
  const { input } = row;
  const messages = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  const output: Row['output'] = plan.max_tokens === null ? row.output : { tokens: plan.max_tokens, exact: false };
  const field = refusesMaxTokens ? 'max_completion_tokens' : (plan.api === 'chat' && output?.field) || 'max_tokens';
  const body: Record<string, unknown> = row.body ? { ...row.body } : {};
  body.model = model;
  if (plan.api === 'chat') body.messages = messages;
  else body.prompt = input;
  // Some servers ignore the newer max_completion_tokens, and others let it win, so only one limit is sent.
  delete body.max_tokens;
  delete body.max_completion_tokens;
  if (output && limitIn(plan.extra_body) === null) body[field] = output.tokens;
  if (plan.ignore_eos || output?.exact) body.ignore_eos = true;
  body.stream = plan.stream;
  body.stream_options = plan.stream ? { include_usage: true } : null;
  const all = Object.keys(plan.extra_body).length === 0 ? body : { ...body, ...plan.extra_body };
  for (const name in all) if (all[name] === null) delete all[name];
  return all;
}

/** The most output tokens that these fields allow a choice. */
export function limitIn(fields: Record<string, unknown>): number | null {
  return tokenCount(fields.max_completion_tokens) ?? tokenCount(fields.max_tokens);
}

export interface Asked {
  choices: number;
  /** The most output tokens that the request allows, over all its choices. */
  limit: number | null;
  /** The server is told not to stop sooner. */
  exact: boolean;
}

/** What a body asks for, whichever flag or row put it there. */
export function askedBy(body: Record<string, unknown>): Asked {
  const choices = tokenCount(body.n) || 1;
  const each = limitIn(body);
  const exact = body.ignore_eos === true || body.min_tokens === each;
  return { choices, limit: each === null ? null : each * choices, exact };
}

/** The secrets that requests carry, and which a server may therefore send back. */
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
