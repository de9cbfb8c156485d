import type { Server } from 'node:http';
import { join } from 'node:path';
import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES, type Capabilities } from '../../protocol/capabilities.js';
import type { Endpoint, HttpPage, Readiness } from '../../protocol/endpoint.js';
import type { Plan } from '../../protocol/plan.js';
import { withImageData } from '../../targets/images/image-data.js';
import { ABORTED, type SampleAttempt, type Target, type TargetHost } from '../../targets/target.js';
import type { TokenizeRoute } from '../../tokens/tokenizer-process.js';
import { nowMs } from '../../util/clock.js';
import { messageOf } from '../../util/errors.js';
import type { NumberedEndpoint, TargetEvent } from '../remote/messages.js';
import type { RemoteHost } from '../remote/remote-host.js';
import type { Cluster } from './cluster.js';
import { serveTokenize } from './tokenize-relay.js';

/** An agent that is this busy, for this many reports in a row, reads replies late. */
const BUSY_SHARE = 0.9;
const BUSY_REPORTS = 12;

interface NodeLoad {
  inFlight: number;
  /** The number of the last request that it sent. */
  lastIssue: number;
  busyReports: number;
}

interface ClusterTargetParts {
  plan: Plan;
  cluster: Cluster;
  host: TargetHost;
  runtimeDir: string;
  model(): string | null;
}

/** Has each request sent and timed by an agent: the one on its worker's node, or for a running server, any of them. */
export class ClusterTarget implements Target {
  readonly capabilities: Capabilities;
  readonly get?: Target['get'];
  readonly tokenizeRoute?: Target['tokenizeRoute'];
  /** The current endpoint of each worker. */
  private readonly endpoints = new Map<string, { own: Endpoint; numbered: NumberedEndpoint }>();
  private readonly requests = new Map<number, { node: RemoteHost; chunks: number | null }>();
  private readonly loads = new Map<RemoteHost, NodeLoad>();
  private lastAdvice: { kind: string; text: string | null } | null = null;
  private relay: { server: Server; endpoint: Endpoint } | null = null;
  private starts = 0;
  private issued = 0;

  constructor(private readonly parts: ClusterTargetParts) {
    const { target, row_models, workers } = parts.plan;
    this.capabilities = CAPABILITIES[target.kind];
    for (const node of parts.cluster.nodes) {
      this.loads.set(node, { inFlight: 0, lastIssue: 0, busyReports: 0 });
      node.onTargetEvent = (event) => this.receive(node, event);
      node.agent.tell('openTarget', { target, row_models, workers });
    }
    if (!('api' in target)) return;
    this.get = (endpoint, path, signal) => this.getPage(endpoint, path, signal);
    this.tokenizeRoute = (endpoint) => this.relayTokenize(endpoint);
  }

  /** A running server is ready once every node reaches it. */
  readonly probe = async (own: Endpoint, signal: AbortSignal): Promise<Readiness> => {
    const nodes = this.nodesFor(own);
    const isNew = this.endpoints.get(own.worker)?.own !== own;
    const endpoint = isNew ? { ...own, start: ++this.starts } : this.numbered(own);
    if (isNew) {
      this.endpoints.set(own.worker, { own, numbered: endpoint });
      for (const { agent } of nodes) signal.addEventListener('abort', () => agent.tell('abandon', endpoint));
    }
    const answers = await Promise.all(nodes.map((node) => probeOn(node, endpoint, this.parts.model())));
    const first = (state: Readiness['state']): Readiness | undefined => answers.find((each) => each.state === state);
    return first('unusable') ?? first('waiting') ?? first('ready') ?? { state: 'waiting', detail: 'no node is left' };
  };

  /** A running server gets each request from the node with the fewest in flight, and among equals from each in turn. */
  hostFor(endpoint: Endpoint): string | undefined {
    if (endpoint.host !== undefined) return endpoint.host;
    const usable = [...this.loads].filter(([node]) => !node.isLost);
    const silence = ({ agent }: RemoteHost): number => Number(agent.isSilent);
    usable.sort(
      ([nodeA, a], [nodeB, b]) =>
        silence(nodeA) - silence(nodeB) || a.inFlight - b.inFlight || a.lastIssue - b.lastIssue,
    );
    return (usable[0]?.[0] ?? this.parts.cluster.nodes[0])?.name;
  }

  async issue({ sample, attempt, row: given, endpoint, host }: SampleAttempt): Promise<Reply> {
    // The image files are on this machine.
    const row = withImageData(given);
    if ('kind' in row) return emptyReply(nowMs(), row);
    const node = this.parts.cluster.get(host);
    const load = this.loadOf(node);
    load.inFlight++;
    load.lastIssue = ++this.issued;
    this.requests.set(sample, { node, chunks: null });
    try {
      const { reply, advice } = await node.agent.call('issue', {
        sample,
        attempt,
        row,
        endpoint: this.numbered(endpoint),
      });
      if (reply.error) this.lastAdvice = { kind: reply.error.kind, text: advice };
      const { toSession } = node.agent.clock;
      const sentMs = reply.sentMs === null ? null : toSession(reply.sentMs);
      return { ...reply, sentMs, endedMs: toSession(reply.endedMs), chunkMs: reply.chunkMs.map(toSession) };
    } catch (error) {
      return emptyReply(nowMs(), node.isLost ? ABORTED : { kind: 'target_error', message: messageOf(error) });
    } finally {
      load.inFlight--;
      this.requests.delete(sample);
    }
  }

  abort(sample: number): void {
    this.requests.get(sample)?.node.agent.tell('abort', sample);
  }

  progress(sample: number): number | null {
    return this.requests.get(sample)?.chunks ?? null;
  }

  diagnose({ kind }: SampleError): string | null {
    return this.lastAdvice?.kind === kind ? this.lastAdvice.text : null;
  }

  async close(): Promise<void> {
    this.relay?.server.close().closeAllConnections();
  }

  private getPage(endpoint: Endpoint, path: string, signal: AbortSignal): Promise<HttpPage> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason);
      signal.addEventListener('abort', giveUp);
      void this.nodeFor(endpoint)
        .agent.call('get', { endpoint: this.numbered(endpoint), path })
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', giveUp));
    });
  }

  private relayTokenize(endpoint: Endpoint): TokenizeRoute {
    const socketPath = join(this.parts.runtimeDir, 'tokenize.sock');
    const tokenize = (fields: object): Promise<HttpPage> => {
      const latest = this.relay?.endpoint ?? endpoint;
      return this.nodeFor(latest).agent.call('tokenize', { endpoint: this.numbered(latest), fields });
    };
    this.relay = { server: this.relay?.server ?? serveTokenize(socketPath, tokenize), endpoint };
    return { url: 'http://localhost/tokenize', headers: {}, model: null, socketPath };
  }

  private receive(node: RemoteHost, message: TargetEvent): void {
    const { host } = this.parts;
    if (message.event === 'discovered') host.discovered(message.model);
    else if (message.event === 'warning') host.warn(message.warning);
    else if (message.event === 'progress') this.takeProgress(node, message.chunks);
    else {
      const current = this.endpoints.get(message.endpoint.worker);
      if (current?.numbered.start === message.endpoint.start) host.lost(current.own, message.reason);
    }
  }

  private takeProgress(node: RemoteHost, counts: [number, number | null][]): void {
    for (const [sample, chunks] of counts) if (this.requests.has(sample)) this.requests.set(sample, { node, chunks });
    const load = this.loadOf(node);
    load.busyReports = node.agent.busyShare >= BUSY_SHARE ? load.busyReports + 1 : 0;
    if (load.busyReports !== BUSY_REPORTS) return;
    this.parts.host.warn({
      code: 'agent_busy',
      message: `benchtop's agent on ${node.name} was too busy to keep up with the replies, so it may have timed them late.\nLower the load, or use more nodes.`,
    });
  }

  private numbered(endpoint: Endpoint): NumberedEndpoint {
    return this.endpoints.get(endpoint.worker)?.numbered ?? { ...endpoint, start: 0 };
  }

  private nodesFor({ host }: Endpoint): RemoteHost[] {
    const { cluster } = this.parts;
    return host === undefined ? cluster.nodes.filter(({ isLost }) => !isLost) : [cluster.get(host)];
  }

  private nodeFor(endpoint: Endpoint): RemoteHost {
    return this.parts.cluster.get(this.hostFor(endpoint));
  }

  private loadOf(node: RemoteHost): NodeLoad {
    return this.loads.get(node) as NodeLoad;
  }
}

async function probeOn(node: RemoteHost, endpoint: NumberedEndpoint, model: string | null): Promise<Readiness> {
  try {
    const readiness = await node.agent.call('probe', { endpoint, model });
    return readiness.state === 'unusable'
      ? { ...readiness, summary: `On ${node.name}: ${readiness.summary}` }
      : readiness;
  } catch (error) {
    if (node.isLost) return { state: 'waiting', detail: `${node.name} is lost` };
    throw error;
  }
}
