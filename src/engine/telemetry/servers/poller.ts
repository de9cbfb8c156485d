import type { HttpPage } from '../../protocol/endpoint.js';
import type { CacheCounts, ServerLoad } from '../../protocol/metrics.js';
import { readCacheCounts, readPrometheus } from './prometheus.js';
import { isRecordPage, readRecordPage } from './record-page.js';

const POLL_INTERVAL_MS = 1000;
const MAX_BACKOFF_POLLS = 60;
const REQUEST_LIMIT_MS = 10_000;
export const COMMON_PATH = '/metrics';
const TRTLLM_PATH = '/prometheus/metrics';

interface Reading {
  load: ServerLoad;
  cache: CacheCounts | null;
}

interface ServerPollerOptions {
  get(path: string, signal: AbortSignal): Promise<HttpPage>;
  /** `own` means that benchtop started the server. Only then may it read iteration records, which reading removes. */
  own: boolean;
  /** This is not called while the server reports nothing, so an old load is stale. */
  onLoad(load: ServerLoad, cache: CacheCounts | null): void;
  active(): boolean;
}

/** Polls one server's own metrics. A server that has none is asked ever more rarely. */
export class ServerPoller {
  private readonly timer = setInterval(() => this.tick(), POLL_INTERVAL_MS).unref();
  private request: AbortController | null = null;
  private closed = false;
  private polling: Promise<void> | null = null;
  private found: { path: string; source: ServerLoad['source'] } | null = null;
  /** This is true if reading /metrics would remove someone else's records, and `null` until that is known. */
  private destructive: boolean | null;
  private misses = 0;
  private pollsToSkip = 0;

  constructor(private readonly options: ServerPollerOptions) {
    this.destructive = options.own ? false : null;
  }

  close(): void {
    this.closed = true;
    clearInterval(this.timer);
    this.request?.abort();
  }

  /** Takes a reading that is no older than this call. It never rejects. */
  async readNow(): Promise<void> {
    await this.polling;
    if (this.options.active()) this.polling ??= this.takeReading();
    await this.polling;
  }

  private tick(): void {
    if (this.polling === null && this.options.active() && this.pollsToSkip-- <= 0) this.polling = this.takeReading();
  }

  private async takeReading(): Promise<void> {
    const reading = await this.poll().catch(() => null);
    this.polling = null;
    if (this.closed) return;
    this.misses = reading ? 0 : this.misses + 1;
    // A server that has had metrics is only busy or restarting. Others may show theirs after the first request.
    this.pollsToSkip = this.found ? 0 : Math.min(Math.floor(2 ** (this.misses - 3)), MAX_BACKOFF_POLLS - 1);
    if (reading) this.options.onLoad(reading.load, reading.cache);
  }

  private async poll(): Promise<Reading | null> {
    if (this.found) return this.read(this.found.path);
    this.destructive ??= await this.isTrtllm();
    return (await this.read(COMMON_PATH)) ?? this.read(TRTLLM_PATH);
  }

  private async read(path: string): Promise<Reading | null> {
    if (path === COMMON_PATH && this.destructive !== false) return null;
    const { status, body } = await this.get(path);
    if (status !== 200) return null;
    const records = isRecordPage(body);
    if (records && !this.options.own) {
      this.destructive = true;
      this.found = null;
      return null;
    }
    const load = records ? readRecordPage(body) : readPrometheus(body, this.found?.source);
    if (load === null) return null;
    this.found = { path, source: load.source };
    return { load, cache: readCacheCounts(body, load.source) };
  }

  private async isTrtllm(): Promise<boolean | null> {
    const { status, body } = await this.get('/v1/models');
    return status >= 500 ? null : /"owned_by"\s*:\s*"tensorrt_llm"/.test(body);
  }

  private async get(path: string): Promise<HttpPage> {
    if (this.closed) throw new Error('The poller is closed.');
    const request = new AbortController();
    this.request = request;
    // Some versions of trtllm-serve answer only once they are idle, and would keep a handler for each abandoned request.
    const waitsForever = this.options.own && path === COMMON_PATH;
    const limit = waitsForever ? undefined : setTimeout(() => request.abort(), REQUEST_LIMIT_MS).unref();
    try {
      return await this.options.get(path, request.signal);
    } finally {
      clearTimeout(limit);
      this.request = null;
    }
  }
}
