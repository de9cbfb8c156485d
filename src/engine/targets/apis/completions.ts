import { openAiAdapter } from './openai-request.js';

export const completions = openAiAdapter({
  path: '/completions',
  inputFields: (input) => ({ prompt: input }),
  limitField: () => 'max_tokens',
});
