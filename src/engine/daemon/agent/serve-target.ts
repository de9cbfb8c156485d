import type { AgentApi, ArgumentOf, FromAgent, NumberedEndpoint, ResultOf } from '../../hosts/remote/messages.js';
import type { HttpPage } from '../../protocol/endpoint.js';
import { STALL_MS } from '../../session/session-clock.js';
import { ABORTED, type Target, type TargetHost } from '../../targets/target.js';
import { postTokenize } from '../../tokens/server-tokenizer.js';
import { nowMs } from '../../util/clock.js';
import { makeTarget } from '../make-target.js';

const REPORT_MS = 250;
const NOT_FOUND: HttpPage = { status: 404, body: '' };

/** Sends and times the requests that the engine gives this node, with the same target that it would use itself. */
export class NodeTarget {
  readonly api: Pick<AgentApi, 'openTarget' | 'probe' | 'abandon' | 'issue' | 'abort' | 'get' | 'tokenize'> = {
    openTarget: (plan) => this.open(plan),
    probe: ({ endpoint: sent, model }) => {
      this.model = model;
      const { endpoint, over } = this.startOf(sent);
      return this.target.probe(endpoint, over.signal);
    },
    abandon: ({ worker, start }) => {
      const current = this.starts.get(worker);
      if (current?.endpoint.start === start) current.over.abort();
    },
    issue: (job) => this.issue(job),
    abort: (sample) => this.target.abort(sample),
    get: async ({ endpoint: sent, path }) => {
      const { endpoint, over } = this.startOf(sent);
      return (await this.target.get?.(endpoint, path, over.signal)) ?? NOT_FOUND;
    },
    tokenize: ({ endpoint, fields }) => this.tokenize(endpoint, fields),
  };
  /** A target knows a worker's start by its endpoint's identity, so each is kept. */
  private readonly starts = new Map<string, { endpoint: NumberedEndpoint; over: AbortController }>();
  private readonly inFlight = new Set<number>();
  private opened: Target | null = null;
  private model: string | null = null;
  private timer: NodeJS.Timeout | undefined;
  private seenMs = nowMs();

  /** `awaitSlurmSignal` resolves once a signal that has ended a server would have reached the agent too. */
  constructor(
    private readonly send: (message: FromAgent) => void,
    private readonly awaitSlurmSignal: () => Promise<void>,
  ) {}

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.opened?.close();
  }

  private get target(): Target {
    if (this.opened === null) throw new Error('no target is open');
    return this.opened;
  }

  private open(plan: ArgumentOf<'openTarget'>): void {
    const { send } = this;
    const host: TargetHost = {
      discovered: (model) => send({ event: 'discovered', model }),
      warn: (warning) => send({ event: 'warning', warning }),
      lost: (endpoint, reason) =>
        void this.awaitSlurmSignal().then(() =>
          send({ event: 'connection-lost', endpoint: endpoint as NumberedEndpoint, reason }),
        ),
      runCommand: () => {
        throw new Error('Jobs are started by the engine.');
      },
    };
    this.opened = makeTarget(plan, host, () => this.model);
    this.timer = setInterval(() => this.reportProgress(), REPORT_MS);
  }

  private async issue(job: ArgumentOf<'issue'>): Promise<ResultOf<'issue'>> {
    const { endpoint } = this.startOf(job.endpoint);
    this.checkStall();
    this.inFlight.add(job.sample);
    const reply = await this.target.issue({ ...job, endpoint });
    this.checkStall();
    this.inFlight.delete(job.sample);
    if (reply.error !== null && reply.error.kind !== ABORTED.kind) await this.awaitSlurmSignal();
    return { reply, advice: (reply.error && this.target.diagnose?.(reply.error, endpoint)) ?? null };
  }

  private async tokenize(endpoint: NumberedEndpoint, fields: object): Promise<HttpPage> {
    const route = this.target.tokenizeRoute?.(endpoint);
    if (route === undefined) return NOT_FOUND;
    const { statusCode, body } = await postTokenize(route, fields);
    return { status: statusCode, body: await body.text() };
  }

  private reportProgress(): void {
    this.checkStall();
    if (this.inFlight.size === 0) return;
    this.send({
      event: 'progress',
      chunks: Array.from(this.inFlight, (sample) => [sample, this.target.progress(sample)]),
    });
  }

  /** The engine must learn of a stall before it gets the replies that were read late. */
  private checkStall(): void {
    const durationMs = nowMs() - this.seenMs;
    this.seenMs += durationMs;
    if (durationMs >= STALL_MS && this.inFlight.size > 0) this.send({ event: 'stalled', durationMs });
  }

  private startOf(endpoint: NumberedEndpoint): { endpoint: NumberedEndpoint; over: AbortController } {
    const known = this.starts.get(endpoint.worker);
    const start = known?.endpoint.start === endpoint.start ? known : { endpoint, over: new AbortController() };
    this.starts.set(endpoint.worker, start);
    return start;
  }
}
