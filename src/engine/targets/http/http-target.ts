import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import type { Endpoint, Readiness } from '../../protocol/endpoint.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';
import { redactor } from '../../secrets/redactor.js';
import type { TokenizeRoute } from '../../tokens/tokenizer-process.js';
import { nowMs } from '../../util/clock.js';
import { codeOf } from '../../util/errors.js';
import { stringifyExact } from '../../util/json-exact.js';
import { oneLine } from '../../util/text.js';
import { API_ADAPTERS } from '../apis/adapters.js';
import { withImageData } from '../images/image-data.js';
import type { SampleAttempt, Target, TargetHost } from '../target.js';
import { httpFailure, networkFailure } from './failures.js';
import { type GetResponse, get } from './probe.js';
import { forcedThreads, ReaderPool } from './reader-pool.js';
import { requestHeaders, sentSecrets } from './request-headers.js';
import { type ApiRoute, routeTo } from './route.js';
import { listedModels, ServedModels, type WantedModel } from './served-models.js';
import { deploymentIn, type Location, locate, requestLocation } from './url.js';

const RESENT: Warning = {
  code: 'requests_resent',
  message:
    'A server dropped requests on kept-alive connections without a reply. They were sent again, and their times include the wait. Check the timeouts of the server and of any proxy before it.',
};

/** Serves samples over HTTP, through the adapter of the plan's API. */
export class HttpTarget implements Target {
  readonly capabilities = CAPABILITIES.openai;
  readonly readers = new ReaderPool(forcedThreads(process.env));
  private readonly routes = new WeakMap<Endpoint, ApiRoute>();
  private readonly headers: Record<string, string>;
  private readonly redact: (text: string) => string;
  private readonly warned = new Set<string>();
  /** The models that each worker's server lists. */
  private readonly listed = new Map<string, string[]>();
  private useFallback = false;
  /** These requests in flight are resent if the server asks for the API's fallback form. */
  private readonly resendable = new Set<number>();

  constructor(
    private readonly plan: OpenAiPlan,
    private readonly wanted: WantedModel,
    private readonly host: TargetHost,
  ) {
    this.headers = requestHeaders(plan, process.env);
    this.redact = redactor(sentSecrets(plan, process.env));
  }

  readonly probe = async (endpoint: Endpoint, signal: AbortSignal): Promise<Readiness> => {
    this.readers.prepare();
    const readiness = await this.checkReadiness(endpoint, signal);
    if (readiness.state === 'waiting') return { ...readiness, detail: this.redact(readiness.detail) };
    return readiness.state === 'unusable' ? { ...readiness, summary: this.redact(readiness.summary) } : readiness;
  };

  readonly get = ({ url }: Endpoint, path: string, signal: AbortSignal): Promise<GetResponse> =>
    get(url ?? '', path, this.headers, signal);

  tokenizeRoute(endpoint: Endpoint): TokenizeRoute {
    const { origin, path } = locate(endpoint.url ?? '', '/tokenize');
    return { url: origin + path, headers: this.headers, model: this.modelsOf(endpoint).requestName };
  }

  issue(job: SampleAttempt): Promise<Reply> {
    const route = this.routeOf(job.endpoint);
    if ('kind' in route) return Promise.resolve(emptyReply(nowMs(), route));
    const row = withImageData(job.row);
    if ('kind' in row) return Promise.resolve(emptyReply(nowMs(), row));
    return new Promise((resolve) => this.send(row === job.row ? job : { ...job, row }, route, resolve));
  }

  abort(sample: number): void {
    this.resendable.delete(sample);
    this.readers.abort(sample);
  }

  progress(sample: number): number | null {
    return this.plan.stream ? (this.readers.chunks(sample) ?? 0) : null;
  }

  diagnose(error: SampleError, endpoint: Endpoint): string | null {
    const explained = this.explain(error, endpoint);
    return explained && `${explained.summary}\n${explained.advice}`;
  }

  private explain(error: SampleError, endpoint: Endpoint): { summary: string; advice: string } | null {
    const { path } = this.locationOf(endpoint);
    const advice = adviceFor(error, this.plan, this.modelsOf(endpoint), path);
    const answer = `${error.kind.replace('http_', 'HTTP ')}: ${error.message.replace(/\.$/, '')}`;
    return advice === null ? null : { summary: `${endpoint.url} answered ${answer}.`, advice };
  }

  close(): Promise<void> {
    return this.readers.close();
  }

  private send(job: SampleAttempt, route: ApiRoute, resolve: (reply: Reply) => void): void {
    const { plan, useFallback } = this;
    const api = API_ADAPTERS[route.api];
    const body = api.requestBody(plan, job.row.model ?? this.modelsOf(job.endpoint).requestName, job.row, useFallback);
    if (!useFallback) this.resendable.add(job.sample);
    this.readers.send(job.sample, route, stringifyExact(body), (reply, resentLate) => {
      const fallback = this.resendable.delete(job.sample) && reply.error && api.fallbackFor?.(reply.error, plan);
      if (fallback) {
        this.useFallback = true;
        this.warnOnce(fallback);
        return this.send(job, route, resolve);
      }
      if (resentLate) this.warnOnce(RESENT);
      const { askedTokens, warnings, inputCount, error } = api.checkReply(body, reply);
      for (const warning of warnings) this.warnOnce(warning);
      reply.askedTokens = askedTokens;
      if (inputCount !== undefined) reply.inputCount = inputCount;
      if (error) reply.error = error;
      if (reply.reasoningLength)
        reply.reasoningLength = this.redact(reply.output.slice(0, reply.reasoningLength)).length;
      reply.output = this.redact(reply.output);
      reply.error &&= this.redacted(reply.error);
      resolve(reply);
    });
  }

  private routeOf(endpoint: Endpoint): ApiRoute | SampleError {
    try {
      const route = this.routes.get(endpoint) ?? {
        ...routeTo('POST', this.locationOf(endpoint), this.headers),
        api: this.plan.api,
      };
      this.routes.set(endpoint, route);
      return route;
    } catch (error) {
      return networkFailure(error);
    }
  }

  private locationOf({ url, worker }: Endpoint): Location {
    return requestLocation(this.plan, url ?? '', Number(worker.slice(1)));
  }

  private modelsOf({ worker }: Endpoint): ServedModels {
    return new ServedModels(this.wanted, this.listed.get(worker));
  }

  private redacted(error: SampleError): SampleError {
    const message = this.redact(error.message);
    return message === error.message ? error : { ...error, message };
  }

  private warnOnce(warning: Warning): void {
    if (!this.warned.has(warning.code)) this.host.warn(warning);
    this.warned.add(warning.code);
  }

  private async checkReadiness(endpoint: Endpoint, signal: AbortSignal): Promise<Readiness> {
    const url = endpoint.url ?? '';
    try {
      // Some servers list their model while they still warm up, and say so only here.
      const health = await get(url, '/health', this.headers, signal);
      const answer = health.status === 503 ? health : await get(url, '/v1/models', this.headers, signal);
      return this.readinessFrom(endpoint, answer);
    } catch (error) {
      if (codeOf(error) === 'HTTP_NO_ANSWER') return { state: 'waiting', detail: `${url} does not answer` };
      const { kind, message } = networkFailure(error);
      if (!endpoint.remote && kind !== 'tls') return { state: 'waiting', detail: `at ${url}, ${message}` };
      const advice =
        kind === 'tls'
          ? 'Check that it speaks https. For a private authority, set NODE_EXTRA_CA_CERTS to its certificate.'
          : 'Check that the server is running, and the scheme, host and port in --url.';
      return { state: 'unusable', summary: `Cannot reach ${url}: ${message}.`, advice };
    }
  }

  private readinessFrom(endpoint: Endpoint, answer: GetResponse): Readiness {
    const { url, worker } = endpoint;
    const failure = httpFailure(answer.status, answer.body);
    // A gateway may serve samples although its list of models is broken.
    if ([429, 502, 503, 504].includes(answer.status) || (answer.status === 500 && !endpoint.remote)) {
      return { state: 'waiting', detail: `${url} answers HTTP ${answer.status}, "${failure.message}"` };
    }
    const deployment = deploymentIn(url ?? '');
    this.listed.set(worker, deployment === null ? listedModels(answer) : [deployment]);
    const models = this.modelsOf(endpoint);
    // A named model needs no list. A wrong API key shows in the first request.
    if (this.wanted.name !== null || this.wanted.ofRows) {
      if (endpoint.remote && deployment === null && models.missingModel) {
        this.host.warn({
          code: 'model_not_listed',
          message: `${url} does not list the model ${oneLine(models.missingModel)}. It serves ${models.describe()}. Check --model, since a server may answer with another model.`,
        });
      }
      return { state: 'ready' };
    }
    const [only, another] = models.listed;
    if (only !== undefined && another === undefined) {
      this.host.discovered(only);
      return { state: 'ready' };
    }
    const refusal = answer.status === 401 || answer.status === 403 ? this.explain(failure, endpoint) : null;
    const found = another ? `serves ${models.describe()}` : `lists no model at /v1/models (HTTP ${answer.status})`;
    const advice = another
      ? "Name one with --model, or let a column choose with --model '{row.model}'."
      : 'Check --url, or name the model with --model.';
    return { state: 'unusable', summary: `${url} ${found}.`, advice, ...refusal };
  }
}

function adviceFor({ kind }: SampleError, plan: OpenAiPlan, models: ServedModels, path: string): string | null {
  if (kind === 'http_401' || kind === 'http_403') {
    return plan.api_key_env === null
      ? 'If it needs an API key, put that in a variable and name the variable with --api-key-env.'
      : `Check the API key in ${plan.api_key_env}.`;
  }
  if (/^http_30\d$/.test(kind)) return 'Redirects are not followed: give the final address in --url.';
  if (kind !== 'http_404' && kind !== 'http_405') return null;
  if (models.missingModel && models.servesSomeRows) return null;
  return models.missingModel
    ? `It serves ${models.describe()}. Name one with --model.`
    : `Check --url, --model and --api: the request went to ${path}.`;
}
