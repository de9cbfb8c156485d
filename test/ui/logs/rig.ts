import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { encodeRun, type LogStream } from '../../../src/engine/logs/index-format.js';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { type LogChange, type LogView, openFilter, openSearch, typeIntoLog } from '../../../src/ui/logs/actions.js';
import { LogFeed } from '../../../src/ui/logs/feed.js';
import { INITIAL_LOG } from '../../../src/ui/logs/state.js';
import { plain } from '../render.js';
import { logFrame } from './log-frame.js';

/** A log pane on a folder of its own. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), 'bt-logs-'));
  readonly logs = join(this.folder, 'logs');
  state = INITIAL_LOG;
  size = { columns: 60, rows: 4 };
  selected = 0;
  readonly snapshot: Snapshot;
  readonly feed = new LogFeed(this.folder, () => this.update());
  private readonly printed = new Map<string, number>();
  private timeMs = 1000;

  constructor({ workers = 1, target = 'openai', state = 'running', remote = false } = {}) {
    mkdirSync(this.logs);
    const listed = Array.from({ length: workers }, (_, index) => ({ id: `w${index}`, remote }));
    this.snapshot = { target, state, workers: listed } as Snapshot;
    onTestFinished(() => {
      this.feed.close();
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  get view(): LogView {
    return { state: this.state, data: this.feed.data, size: this.size };
  }

  /** Writes as the guardian does. `log` is `w0`, or `w0/17` for a job. */
  print(log: string, text: string | Buffer, stream: LogStream = 'stdout'): void {
    const [worker = '', sample = 0] = log.split('/');
    const path = join(this.logs, `${log}.log`);
    mkdirSync(dirname(path), { recursive: true });
    const [offset, length] = [existsSync(path) ? statSync(path).size : 0, Buffer.byteLength(text)];
    const position = this.printed.get(worker) ?? 0;
    appendFileSync(path, text);
    const run = { timeMs: this.timeMs++, position, offset, length, sample: Number(sample), attempt: 1, stream };
    appendFileSync(join(this.logs, `${worker}.index`), encodeRun(run));
    this.printed.set(worker, position + length);
  }

  update(): void {
    this.feed.update(this.snapshot, this.snapshot.workers[this.selected], this.state);
  }

  /** Returns the refusal, if there is one. */
  act(action: (view: LogView) => LogChange | null): string | undefined {
    const change = action(this.view);
    if (change && 'refusal' in change) return change.refusal;
    this.state = change?.state ?? this.state;
    this.update();
    return undefined;
  }

  enter(kind: 'search' | 'filter', text: string): void {
    this.act(kind === 'search' ? openSearch : openFilter);
    for (const key of ['ctrl-u', ...text, 'enter']) this.act((view) => typeIntoLog(view, key));
  }

  /** The rows beneath the border, without the empty ones at the end. */
  screen(): string[] {
    this.update();
    return plain(logFrame(this.view)).trimEnd().split('\n').slice(1);
  }

  async shows(...lines: string[]): Promise<void> {
    await expect.poll(() => this.screen(), { interval: 10 }).toEqual(lines);
  }

  async notes(text: string): Promise<void> {
    await expect.poll(() => plain(logFrame(this.view)).split('\n')[0], { interval: 10 }).toContain(text);
  }
}

export const numbered = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, index) => `line ${from + index}\n`).join('');
