import type { Reply, SampleError } from '../../protocol/attempt.js';
import type { Row } from '../../protocol/dataset.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';
import { formatInteger } from '../../util/format.js';
import { tokenCount } from '../json.js';
import type { ApiAdapter, CheckedReply, Json } from './api-adapter.js';
import { OpenAiDecoder } from './openai-decoder.js';

const SEVERAL_CHOICES: Warning = {
  code: 'several_choices',
  message:
    'Requests ask for several choices. TPOT and ITL are over all of them together, so they read lower than for one. To time a single reply, remove n from the requests.',
};

const MAX_TOKENS_REFUSED: Warning = {
  code: 'max_tokens_refused',
  message:
    'The server refused max_tokens, so requests set max_completion_tokens instead. That limit also counts reasoning tokens, so raise it if replies are cut short.',
};

/** Builds the adapter of an API that replies with choices. */
export function openAiAdapter(api: {
  path: string;
  inputFields(input: Row['input']): Json;
  limitField(output: Row['output']): string;
}): ApiAdapter {
  const requestBody: ApiAdapter['requestBody'] = (plan, model, row, useFallback) => {
    const rowOutput = plan.max_tokens === null ? row.output : undefined;
    const body: Json = { ...row.body, model, ...api.inputFields(row.input) };
    body.stream_options = plan.stream ? { include_usage: true } : null;
    return generationBody(plan, row, body, useFallback ? 'max_completion_tokens' : api.limitField(rowOutput));
  };
  return { path: api.path, requestBody, fallbackFor, checkReply, newDecoder: () => new OpenAiDecoder() };
}

/** Adds the output length and streaming to a body. `--extra-body` overrides the other flags, which override the row. */
export function generationBody(plan: OpenAiPlan, row: Pick<Row, 'output'>, body: Json, limitField: string): Json {
  const output = plan.max_tokens === null ? row.output : { tokens: plan.max_tokens, exact: false };
  // Some servers ignore the newer max_completion_tokens, and others let it win, so only one limit is sent.
  delete body.max_tokens;
  delete body.max_completion_tokens;
  if (output && limitIn(plan.extra_body) === null) body[limitField] = output.tokens;
  if (plan.ignore_eos || output?.exact) body.ignore_eos = true;
  body.stream = plan.stream;
  return withExtraBody(plan, body);
}

/** Applies `--extra-body`, and removes the fields that have no value. */
export function withExtraBody({ extra_body: extra }: OpenAiPlan, body: Json): Json {
  const all = Object.keys(extra).length === 0 ? body : { ...body, ...extra };
  for (const name in all) if (all[name] === null || all[name] === undefined) delete all[name];
  return all;
}

export function limitIn(fields: Json): number | null {
  return (
    tokenCount(fields.max_completion_tokens) ?? tokenCount(fields.max_tokens) ?? tokenCount(fields.max_output_tokens)
  );
}

/** Returns the output that a body asks for. `limit` covers all choices, and `exact` forbids stopping sooner. */
export function askedBy(body: Json): { choices: number; limit: number | null; exact: boolean } {
  const choices = tokenCount(body.n) || 1;
  const each = limitIn(body);
  const exact = body.ignore_eos === true || body.min_tokens === each;
  return { choices, limit: each === null ? null : each * choices, exact };
}

/** Newer OpenAI and Azure models refuse `max_tokens`. Only their message names the field that they want. */
function fallbackFor({ kind, message }: SampleError, plan: OpenAiPlan): Warning | null {
  const refused = kind === 'http_400' && /use \W?max_completion_tokens/i.test(message);
  return refused && !plan.extra_body.max_tokens ? MAX_TOKENS_REFUSED : null;
}

/** The report checks exact lengths, but does not know an upper limit, so that is checked here. */
export function checkReply(body: Json, { error, outputTokens, tokenSource }: Reply): CheckedReply {
  const { choices, limit, exact } = askedBy(body);
  const warnings = error === null && choices > 1 ? [SEVERAL_CHOICES] : [];
  const counted = (error === null && tokenSource === 'usage' && outputTokens) || 0;
  if (!exact && limit !== null && counted > limit) {
    const message = `A reply had ${formatInteger(counted)} tokens where at most ${formatInteger(limit)} were asked for. Check that the server supports max_tokens, or set its own field for the limit with --extra-body.`;
    warnings.push({ code: 'output_length_differs', message });
  }
  return { askedTokens: exact ? limit : null, warnings };
}
