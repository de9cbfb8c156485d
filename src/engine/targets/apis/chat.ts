import { asMessages } from '../../protocol/dataset.js';
import { openAiAdapter } from './openai-request.js';

export const chat = openAiAdapter({
  path: '/chat/completions',
  inputFields: (input) => ({ messages: asMessages(input) }),
  limitField: (output) => output?.field ?? 'max_tokens',
});
