import type { Row } from '../../protocol/dataset.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import { limitIn } from './openai-request.js';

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
