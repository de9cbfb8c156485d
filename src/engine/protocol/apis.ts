import type { ApiName } from './plan.js';

/** What an API can do. Planning reads this to refuse the options and rows that make no sense for it. */
export interface ApiTraits {
  /** It takes a list of chat messages, and so conversations, tools and images. */
  takesMessages: boolean;
  /** It generates text, so its replies have a length and may be streamed. */
  generates: boolean;
  /** A request holds several texts. */
  takesBatches: boolean;
  /** Those texts are documents to rank by a query. */
  needsQuery: boolean;
}

const NONE: ApiTraits = { takesMessages: false, generates: false, takesBatches: false, needsQuery: false };
const CHAT: ApiTraits = { ...NONE, takesMessages: true, generates: true };

export const API_TRAITS: Record<ApiName, ApiTraits> = {
  chat: CHAT,
  completions: { ...NONE, generates: true },
  responses: CHAT,
  messages: CHAT,
  embeddings: { ...NONE, takesBatches: true },
  rerank: { ...NONE, takesBatches: true, needsQuery: true },
};
