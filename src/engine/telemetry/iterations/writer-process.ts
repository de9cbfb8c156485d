import { HelperProcess } from '../../processes/helper-process.js';
import type { ServerLoad } from '../../protocol/metrics.js';
import type { IterationCounts, WriterMessage, WriterSettings } from './messages.js';

const SILENCE_LIMIT_MS = 20_000;

export interface WriterListener {
  onLoad?(sender: string | null, load: ServerLoad): void;
  onError?(cause: string): void;
}

/** Represents one run of the writer process. The watchdog applies only while it starts and finishes. */
export class WriterProcess {
  counts: IterationCounts = { written: 0, malformed: 0 };
  /** Resolves with `null` once the sockets are bound, or with the reason why they never will be. */
  readonly started: Promise<string | null>;
  /** Resolves with `null` after a clean exit, or else with the reason. */
  readonly ended: Promise<string | null>;
  private readonly child: HelperProcess<{ type: 'finish' }, WriterMessage>;
  private state: 'starting' | 'running' | 'finishing' = 'starting';

  constructor(settings: WriterSettings, listener: WriterListener) {
    let startError: string | undefined;
    let onReady: (failure: null) => void;
    this.child = new HelperProcess('iterations', {
      args: [JSON.stringify(settings)],
      detached: true,
      silenceLimitMs: () => (this.state === 'running' ? Number.POSITIVE_INFINITY : SILENCE_LIMIT_MS),
      onEvent: (message) => {
        if (message.type === 'ready') {
          this.state = 'running';
          onReady(null);
        } else if (message.type === 'progress') {
          this.counts = message.counts;
          for (const [sender, load] of message.loads) listener.onLoad?.(sender, load);
        } else if (this.state === 'starting') startError = message.cause;
        else listener.onError?.(message.cause);
      },
    });
    this.ended = this.child.ended.then(({ kind, cause }) => {
      if (kind === 'finished' && this.state !== 'starting') return null;
      if (kind === 'killed') return 'the iteration writer did not answer';
      return (
        startError ?? `the iteration writer ${kind === 'unstarted' ? `cannot start: ${cause}` : `crashed (${cause})`}`
      );
    });
    this.started = new Promise((resolve) => {
      onReady = resolve;
      void this.ended.then(resolve);
    });
  }

  async finish(): Promise<void> {
    if ((await this.started) !== null) return;
    this.state = 'finishing';
    this.child.resetWatchdog();
    this.child.send({ type: 'finish' });
  }
}
