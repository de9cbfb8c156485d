import type { Row } from '../../protocol/dataset.js';
import type { ApiName, OpenAiPlan } from '../../protocol/plan.js';
import type { ApiAdapter, Json } from './api-adapter.js';
import { chat } from './chat.js';
import { completions } from './completions.js';
import { embeddings } from './embeddings.js';
import { messages } from './messages.js';
import { rerank } from './rerank.js';
import { responses } from './responses.js';

/** Reader threads are sent an API's name, and find its adapter here. */
export const API_ADAPTERS: Record<ApiName, ApiAdapter> = { chat, completions, responses, messages, embeddings, rerank };

export function requestBody(plan: OpenAiPlan, model: string | null, row: Row): Json {
  return API_ADAPTERS[plan.api].requestBody(plan, model, row, false);
}
