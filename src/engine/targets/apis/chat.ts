import { openAiAdapter } from './openai-request.js';

export const chat = openAiAdapter({
  path: '/chat/completions',
  inputFields: (input) => ({ messages: typeof input === 'string' ? [{ role: 'user', content: input }] : input }),
  limitField: (output) => output?.field ?? 'max_tokens',
});
