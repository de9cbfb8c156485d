import { chatMessages } from './chat-form.js';
import { openAiAdapter } from './openai-request.js';

export const chat = openAiAdapter({
  path: '/chat/completions',
  inputFields: (input) => ({ messages: chatMessages(input) }),
  limitField: (output) => output?.field ?? 'max_tokens',
});
