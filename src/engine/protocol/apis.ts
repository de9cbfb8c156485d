import type { ApiName } from './plan.js';

/** What an API can do. Planning reads this to refuse the options and rows that make no sense for it. */
export interface ApiTraits {
  /** It takes a list of chat messages, and so conversations, tools and images. */
  takesMessages: boolean;
  /** It generates text, so its replies have a length and may be streamed. */
  generates: boolean;
}

export const API_TRAITS: Record<ApiName, ApiTraits> = {
  chat: { takesMessages: true, generates: true },
  completions: { takesMessages: false, generates: true },
  responses: { takesMessages: true, generates: true },
  messages: { takesMessages: true, generates: true },
};
