/** Matches replies to requests by id, over any transport. A request that gets no reply resolves with `null`. */
export class RequestChannel<Reply> {
  private readonly pending = new Map<number, (reply: Reply | null) => void>();
  private nextId = 0;

  get pendingCount(): number {
    return this.pending.size;
  }

  request(send: (id: number) => void, timeoutMs?: number): Promise<Reply | null> {
    const id = this.nextId++;
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => this.reply(id, null), timeoutMs);
    return new Promise<Reply | null>((resolve) => {
      this.pending.set(id, resolve);
      send(id);
    }).finally(() => clearTimeout(timer));
  }

  reply(id: number, reply: Reply | null): void {
    this.pending.get(id)?.(reply);
    this.pending.delete(id);
  }

  replyToAll(reply: Reply | null): void {
    for (const id of this.pending.keys()) this.reply(id, reply);
  }
}
