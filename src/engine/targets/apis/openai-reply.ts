import { isRecord } from '../../util/values.js';
import { asText, serverMessage, tokenCount } from '../json.js';
import { BYTES_PER_CHUNK } from '../reply-memory.js';
import { EmptyChunks } from '../token-timing.js';
import type { DecodedReply, Json } from './api-adapter.js';

/** With these finish reasons the server has given up on a reply. */
const FAILED_FINISH_REASONS = [
  'error',
  'abort',
  'cancelled',
  'timeout',
  'content_filter',
  'insufficient_system_resource',
];
const MAX_CHOICES = 1024;
/** V8 adds this overhead for each piece that is appended to a string. */
const BYTES_PER_PIECE = 48;

/** Collects the text, the chunk times and the token counts of one reply in the chat API's form. */
export class Completion {
  readonly chunkMs: number[] = [];
  private readonly choices: { text: string; reasoningLength: number; finished: boolean }[] = [];
  private readonly emptyChunks = new EmptyChunks();
  private inputTokens: number | null = null;
  private outputTokens: number | null = null;
  private firstChunkTokens: number | null = null;
  private firstChunkLength: number | null = null;
  /** The server reports these as part of the output tokens. */
  private reasoningTokens = 0;
  private reasoningShown = false;
  private cachedTokens: number | null = null;
  private textSinceCount = false;
  private textBytes = 0;

  get finished(): boolean {
    return this.choices.length > 0 && this.choices.every(({ finished }) => finished);
  }

  get heldBytes(): number {
    return this.textBytes + BYTES_PER_CHUNK * this.chunkMs.length;
  }

  get output(): string {
    if (this.choices.length === 1) return this.choices[0]?.text ?? '';
    return this.choices.flatMap(({ text }) => text).join('\n');
  }

  /** `atMs` is `null` for a whole body. Returns the server's error, if this holds one. */
  take(body: Json, atMs: number | null): string | null {
    let error = errorIn(body);
    let generated = false;
    let emptyToken = false;
    const wasFinished = this.finished;
    for (const choice of Array.isArray(body.choices) ? body.choices : []) {
      if (!isRecord(choice)) continue;
      const index = indexOf(choice);
      const known = this.choices[index] ?? { text: '', reasoningLength: 0, finished: false };
      const text = generatedText(choice);
      const reason = asText(choice.finish_reason);
      emptyToken ||=
        text === '' && reason === '' && !known.finished && !(announcesRole(choice) && !this.choices[index]);
      this.choices[index] = known;
      this.addText(index, text, known.reasoningLength === known.text.length ? leadingReasoning(choice).length : 0);
      known.finished ||= reason !== '';
      generated ||= text !== '';
      this.reasoningShown ||= isRecord(choice.delta) && showsReasoning(choice.delta);
      if (choice.error) error ??= serverMessage(choice.error);
      if (FAILED_FINISH_REASONS.includes(reason))
        error ??= `the server ended the reply with the finish reason "${reason}"`;
    }
    this.textSinceCount ||= generated;
    const count = this.takeUsage(body);
    if (generated && atMs !== null && this.chunkMs.push(atMs) === 1) {
      this.firstChunkTokens = count || null;
      this.firstChunkLength = this.output.length;
    }
    if (generated || atMs === null || wasFinished) return error;
    if (emptyToken) this.emptyChunks.add(atMs, this.chunkMs.length);
    else if (this.finished) this.emptyChunks.generatedUntil(atMs);
    return error;
  }

  /** Together with `addText`, this equals `take` for an event that repeats an earlier one except for its text. */
  addChunk(atMs: number): void {
    this.textSinceCount = true;
    this.chunkMs.push(atMs);
  }

  /** The first `reasoningLength` characters of the text are reasoning. */
  addText(index: number, text: string, reasoningLength: number): void {
    const known = this.choices[index];
    if (known === undefined || text === '') return;
    if (known.reasoningLength === known.text.length) known.reasoningLength += reasoningLength;
    known.text += text;
    this.textBytes += text.length + BYTES_PER_PIECE;
  }

  decoded(streamed: boolean): DecodedReply {
    const reply: DecodedReply = { chunkMs: this.chunkMs, output: this.output, ...this.counts(streamed) };
    const reasoningLength = this.choices[0]?.reasoningLength;
    if (reasoningLength) reply.reasoningLength = reasoningLength;
    return reply;
  }

  private counts(streamed: boolean): Omit<DecodedReply, 'chunkMs' | 'output'> {
    const { inputTokens, cachedTokens, chunkMs, firstChunkLength } = this;
    // A count of 0 for some text is a placeholder, and a running count that stopped early is no total.
    const isStale = this.textSinceCount && (this.outputTokens ?? 0) < Math.max(chunkMs.length, 1);
    if (this.outputTokens !== null && !isStale) {
      const { outputTokens } = this;
      const firstChunkTokens = this.firstChunkTokens ?? this.withHiddenReasoning(outputTokens);
      const timing = streamed
        ? this.emptyChunks.timing({ chunkMs, output: this.output, outputTokens, firstChunkTokens })
        : null;
      return { inputTokens, cachedTokens, outputTokens, firstChunkTokens, ...timing, tokenSource: 'usage' };
    }
    const outputTokens = streamed ? chunkMs.length : null;
    const tokenSource = streamed ? 'chunks' : null;
    return { inputTokens, cachedTokens, outputTokens, firstChunkTokens: null, firstChunkLength, tokenSource };
  }

  /** Counts the tokens up to the end of the first chunk, if hidden reasoning came before it. */
  private withHiddenReasoning(outputTokens: number): number | null {
    const { reasoningTokens, chunkMs } = this;
    if (reasoningTokens === 0 || chunkMs.length === 0 || this.reasoningShown) return null;
    // A server with no parser for reasoning streams it as content.
    const inContent = outputTokens - reasoningTokens < chunkMs.length || this.output.includes('</think>');
    return inContent ? null : reasoningTokens + 1;
  }

  /** Returns the output tokens in this usage. Ollama fills every usage but the last with zeros. */
  private takeUsage({ usage, timings }: Json): number | null {
    if (isRecord(timings)) this.cachedTokens ??= tokenCount(timings.cache_n);
    if (!isRecord(usage)) return null;
    const details = usage.prompt_tokens_details;
    if (isRecord(details)) this.cachedTokens = tokenCount(details.cached_tokens) ?? this.cachedTokens;
    this.inputTokens = tokenCount(usage.prompt_tokens) || this.inputTokens;
    const count = tokenCount(usage.completion_tokens);
    if (count) {
      this.textSinceCount = false;
      this.reasoningTokens = reasoningAmong(count, usage);
    }
    this.outputTokens = count || (this.outputTokens ?? count);
    return count;
  }
}

export function errorIn(body: Json): string | null {
  const bare = body.choices === undefined && (body.type === 'error' || body.detail);
  return body.error || body.object === 'error' || bare ? serverMessage(body) : null;
}

/** Returns the text of an event with one choice and no usage. Repeating the rest of such an event has no effect. */
export function soleText({ choices, usage }: Json): { index: number; text: string; isReasoning: boolean } | null {
  const choice: unknown = Array.isArray(choices) && choices.length === 1 ? choices[0] : null;
  if (!isRecord(choice) || isRecord(usage)) return null;
  const text = generatedText(choice);
  return text === '' ? null : { index: indexOf(choice), text, isReasoning: leadingReasoning(choice) !== '' };
}

function announcesRole({ delta }: Json): boolean {
  return isRecord(delta) && Boolean(delta.role);
}

function indexOf(choice: Json): number {
  return Math.min(tokenCount(choice.index) ?? 0, MAX_CHOICES);
}

/** Content, reasoning and tool calls are all generated text. */
function generatedText(choice: Json): string {
  const part = choice.delta ?? choice.message;
  if (!isRecord(part)) return asText(choice.text);
  const text = reasoningIn(part) + textOf(part.content) + asText(part.refusal);
  if (!part.tool_calls && !part.function_call) return text;
  const calls = [part.tool_calls].flat().map((call) => (isRecord(call) ? call.function : null));
  return text + [...calls, part.function_call].filter(isRecord).map(callText).join('');
}

/** Servers that have several of these fields repeat the same reasoning in each. */
function reasoningIn(part: Json): string {
  return textOf(part.reasoning_content) || textOf(part.reasoning) || textOf(part.reasoning_details);
}

/** Returns the reasoning with which a choice's generated text starts. Mistral sends it as parts of the content. */
function leadingReasoning(choice: Json): string {
  const part = choice.delta ?? choice.message;
  if (!isRecord(part)) return '';
  const { content } = part;
  if (!Array.isArray(content)) return reasoningIn(part);
  const answerAt = content.findIndex((each) => !isRecord(each) || each.thinking === undefined);
  return reasoningIn(part) + textOf(answerAt < 0 ? content : content.slice(0, answerAt));
}

function showsReasoning(part: Json): boolean {
  const parts = Array.isArray(part.content) ? part.content : [];
  return reasoningIn(part) !== '' || parts.some((each) => isRecord(each) && textOf(each.thinking) !== '');
}

/** If the total adds reasoning on top, the completion tokens do not include it. */
function reasoningAmong(completionTokens: number, usage: Json): number {
  const details = isRecord(usage.completion_tokens_details) ? usage.completion_tokens_details : usage;
  const reasoning = tokenCount(details.reasoning_tokens) ?? 0;
  return usage.total_tokens === (tokenCount(usage.prompt_tokens) ?? 0) + completionTokens + reasoning ? 0 : reasoning;
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join('');
  return isRecord(value) ? textOf(value.text ?? value.thinking ?? value.summary ?? value.refusal) : asText(value);
}

function callText({ name, arguments: given }: Json): string {
  return asText(name) + (isRecord(given) ? JSON.stringify(given) : asText(given));
}
