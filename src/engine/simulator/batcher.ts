import { MODEL, stepMs } from './model.js';

export interface Sequence {
  promptTokens: number;
  outputTokens: number;
  /** `index` counts from 0. The sequence is over after the last one. */
  onToken(index: number): void;
}

export interface BatchState {
  running: number;
  waiting: number;
  cacheTokens: number;
  /** Both token counts are totals since the start. */
  prefilledTokens: number;
  generatedTokens: number;
}

export interface Step {
  latencyMs: number;
  /** `joined` counts the new sequences, and `prefillTokens` their prompts' tokens. */
  joined: number;
  prefillTokens: number;
  batchSize: number;
}

/** Simulates continuous batching: sequences wait in order of arrival, and join or leave between steps. */
export class Batcher {
  /** This is called after each step, once the finished sequences have left. */
  onStep: (step: Step) => void = () => undefined;
  private readonly waiting = new Set<Sequence>();
  /** Maps each sequence to the number of tokens that it has generated. */
  private readonly running = new Map<Sequence, number>();
  private stepping = false;
  private prefilledTokens = 0;
  private generatedTokens = 0;

  constructor(
    readonly limit: number = MODEL.batchLimit,
    private readonly gpus = 1,
  ) {}

  submit(sequence: Sequence): void {
    this.waiting.add(sequence);
    if (!this.stepping) this.beginStep();
  }

  abort(sequence: Sequence): void {
    this.waiting.delete(sequence);
    this.running.delete(sequence);
  }

  state(): BatchState {
    let cacheTokens = 0;
    for (const [sequence, generated] of this.running) cacheTokens += sequence.promptTokens + generated;
    const { prefilledTokens, generatedTokens } = this;
    return { running: this.running.size, waiting: this.waiting.size, cacheTokens, prefilledTokens, generatedTokens };
  }

  /** Each step is timed from its own start, so a server that was stopped carries on without a burst. */
  private beginStep(): void {
    const before = this.running.size;
    const prefillTokens = this.admit();
    this.prefilledTokens += prefillTokens;
    this.stepping = this.running.size > 0;
    const batchSize = this.running.size;
    const latencyMs = Math.round(stepMs(batchSize, prefillTokens, this.gpus));
    const step = { latencyMs, joined: batchSize - before, prefillTokens, batchSize };
    if (this.stepping) setTimeout(() => this.endStep(step), latencyMs);
  }

  private endStep(step: Step): void {
    for (const [sequence, generated] of this.running) {
      if (generated + 1 < sequence.outputTokens) this.running.set(sequence, generated + 1);
      else this.running.delete(sequence);
      this.generatedTokens++;
      sequence.onToken(generated);
    }
    this.onStep(step);
    this.beginStep();
  }

  /** Admits only sequences that fit in the cache whole, so none is ever evicted. Returns the tokens to prefill. */
  private admit(): number {
    let reserved = 0;
    for (const sequence of this.running.keys()) reserved += sequence.promptTokens + sequence.outputTokens;
    let prefillTokens = 0;
    for (const sequence of this.waiting) {
      reserved += sequence.promptTokens + sequence.outputTokens;
      if (this.running.size === this.limit || reserved > MODEL.cacheTokens) break;
      this.waiting.delete(sequence);
      this.running.set(sequence, 0);
      prefillTokens += sequence.promptTokens;
    }
    return prefillTokens;
  }
}
