import { pluralize } from '../../util/format.js';
import { asRecord, recordsIn, tokenCount } from '../json.js';
import type { ApiAdapter } from './api-adapter.js';
import { DocumentDecoder, type Results } from './document-decoder.js';
import { withExtraBody } from './openai-request.js';

/** OpenAI's embeddings API. The vectors are counted, and then dropped. */
export const embeddings: ApiAdapter = {
  path: '/embeddings',
  requestBody: (plan, model, row) => withExtraBody(plan, { ...row.body, model, input: row.input }),
  checkReply({ input }, { error, inputCount: vectors = 0 }) {
    // A list of token ids is one input.
    const inputCount = Array.isArray(input) && typeof input[0] !== 'number' ? input.length : 1;
    const checked = { askedTokens: null, warnings: [], inputCount };
    if (error !== null || vectors === inputCount) return checked;
    const message = `the reply has ${pluralize(vectors, 'embedding')} for ${pluralize(inputCount, 'input')}`;
    return { ...checked, error: { kind: 'bad_response', message } };
  },
  newDecoder: () => new DocumentDecoder('a list of embeddings', read),
};

function read(body: unknown): Results | null {
  const { data, usage } = asRecord(body);
  if (!Array.isArray(data)) return null;
  const { prompt_tokens, total_tokens, prompt_tokens_details: details } = asRecord(usage);
  return {
    inputCount: recordsIn(data).filter(({ embedding }) => isVector(embedding)).length,
    inputTokens: tokenCount(prompt_tokens) || tokenCount(total_tokens) || null,
    cachedTokens: tokenCount(asRecord(details).cached_tokens),
  };
}

/** With `encoding_format: "base64"`, a vector is a string. */
function isVector(value: unknown): boolean {
  return (Array.isArray(value) || typeof value === 'string') && value.length > 0;
}
