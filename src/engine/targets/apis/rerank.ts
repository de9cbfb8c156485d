import { asRecord, recordsIn, tokenCount } from '../json.js';
import type { ApiAdapter } from './api-adapter.js';
import { DocumentDecoder, type Results } from './document-decoder.js';
import { withExtraBody } from './openai-request.js';

/** The rerank API of Cohere and Jina, which vLLM, SGLang and llama.cpp follow. A row's input is `{query, documents}`. */
export const rerank: ApiAdapter = {
  path: '/rerank',
  requestBody: (plan, model, row) => withExtraBody(plan, { ...row.body, model, ...asRecord(row.input) }),
  // Every document is scored, even if `top_n` keeps some out of the reply.
  checkReply: ({ documents }) => ({ askedTokens: null, warnings: [], inputCount: [documents].flat().length }),
  newDecoder: () => new DocumentDecoder('a ranking', read),
};

/** SGLang replies with a bare list that has a count of tokens in each result, and Voyage names the list `data`. */
function read(body: unknown): Results | null {
  const { results, data, usage, meta } = asRecord(body);
  const ranked = recordsIn(results ?? data ?? body);
  if (ranked.length === 0 || !ranked.every((each) => 'relevance_score' in each || 'score' in each)) return null;
  const { prompt_tokens, total_tokens } = asRecord(usage);
  const inResults = ranked.reduce((sum, each) => sum + (tokenCount(asRecord(each.meta_info).prompt_tokens) ?? 0), 0);
  const counts = [prompt_tokens, total_tokens, asRecord(asRecord(meta).tokens).input_tokens, inResults];
  return { inputTokens: counts.map(tokenCount).find(Boolean) ?? null };
}
