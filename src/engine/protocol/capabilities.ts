import type { TargetKind } from './plan.js';

/** What the rest of benchtop may know about a target. Only planning and assembly ask which kind it is. */
export interface Capabilities {
  /** What screens and messages call one sample. */
  noun: 'request' | 'job';
  /** Each sample runs as a process with a log of its own, and a worker has no process between samples. */
  processPerSample: boolean;
  /** Samples are prompts for a language model, and replies are its tokens. */
  takesPrompts: boolean;
  /** A worker queues what it cannot serve yet, so it may be sent any number of samples at once. */
  queuesSamples: boolean;
  /** A worker can never take a second sample. */
  oneAtATime: boolean;
  /** A worker goes on with a sample that was aborted, so it is restarted when one times out. */
  uninterruptible: boolean;
  /** The engine reads the replies, so a long stall of it can change their timings. */
  timedByEngine: boolean;
}

const NONE: Capabilities = {
  noun: 'request',
  processPerSample: false,
  takesPrompts: false,
  queuesSamples: false,
  oneAtATime: false,
  uninterruptible: false,
  timedByEngine: false,
};

/** Snapshots and stored sessions name only the kind of their target, so the capabilities are looked up by it. */
export const CAPABILITIES: Record<TargetKind, Capabilities> = {
  openai: { ...NONE, takesPrompts: true, queuesSamples: true, timedByEngine: true },
  command: { ...NONE, noun: 'job', processPerSample: true },
  socket: { ...NONE, uninterruptible: true, timedByEngine: true },
  torchserve: { ...NONE, oneAtATime: true, uninterruptible: true, timedByEngine: true },
  custom: { ...NONE, queuesSamples: true },
};
