import { randomInt } from 'node:crypto';
import { isRecord } from '../util/values.js';
import { MODEL } from './model.js';

export type Api = 'chat' | 'completions';

export interface CompletionRequest {
  api: Api;
  stream: boolean;
  promptTokens: number;
  outputTokens: number;
  finishReason: 'length' | 'stop';
}

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Reads an OpenAI request. A prompt's tokens are its words, and a reply runs to `max_tokens` where that is given. */
export function parseRequest(api: Api, text: string): CompletionRequest {
  const body = parseObject(text);
  const promptTokens = api === 'chat' ? messageWords(body.messages) : promptWords(body.prompt);
  const limit = body.max_completion_tokens ?? body.max_tokens ?? null;
  if (limit !== null && (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 1)) {
    throw new HttpError(400, 'max_tokens must be a whole number, at least 1.');
  }
  const room = MODEL.contextTokens - promptTokens;
  if ((limit ?? 1) > room) {
    throw new HttpError(
      400,
      `${promptTokens} prompt and ${limit ?? 1} output tokens exceed the context of ${MODEL.contextTokens} tokens.`,
    );
  }
  return {
    api,
    stream: body.stream === true,
    promptTokens,
    outputTokens: limit ?? Math.min(room, randomInt(64, 193)),
    finishReason: limit === null ? 'stop' : 'length',
  };
}

function parseObject(text: string): Record<string, unknown> {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    throw new HttpError(400, 'The body is not JSON.');
  }
  if (!isRecord(body)) throw new HttpError(400, 'The body must be a JSON object.');
  return body;
}

function promptWords(prompt: unknown): number {
  if (typeof prompt !== 'string') throw new HttpError(400, 'prompt must be a string.');
  return words(prompt);
}

function messageWords(messages: unknown): number {
  if (!Array.isArray(messages) || messages.length === 0 || !messages.every(isRecord)) {
    throw new HttpError(400, 'messages must be a list of at least one message.');
  }
  const texts = messages.flatMap(({ content }): unknown[] =>
    Array.isArray(content) ? content.filter(isRecord).map((part) => part.text) : [content],
  );
  return texts.reduce((sum: number, text) => sum + (typeof text === 'string' ? words(text) : 0), 0);
}

function words(text: string): number {
  return text.match(/\S+/g)?.length ?? 0;
}
