/** The session takes up to half a millisecond over each reply that has ended. */
const SLICE_SIZE = 4;

/**
 * Holds the replies that end during a poll. Passing on many of them at once would keep the other sockets unread, so
 * they go in slices, with a poll between two slices.
 */
export class EndedReplies {
  private readonly held: (() => void)[] = [];
  private isPolling = false;
  private nextPoll: NodeJS.Immediate | undefined;

  constructor(private readonly poll: () => void) {}

  /** Outside a poll, `passOn` is called at once. */
  add(passOn: () => void): void {
    if (this.isPolling) this.held.push(passOn);
    else passOn();
  }

  pollStarted(): void {
    this.isPolling = true;
  }

  /** Passes on one slice, and asks for another poll if replies are left. */
  pollEnded(): void {
    this.isPolling = false;
    if (this.held.length === 0) return;
    for (const passOn of this.held.splice(0, SLICE_SIZE)) passOn();
    clearImmediate(this.nextPoll);
    if (this.held.length > 0) this.nextPoll = setImmediate(this.poll);
  }

  flush(): void {
    for (const passOn of this.held.splice(0)) passOn();
  }
}
