import { API_TRAITS } from '../protocol/apis.js';
import type { Load } from '../protocol/load.js';
import type { ApiName } from '../protocol/plan.js';
import { type Distribution, runsJobs, type StageFigures } from '../protocol/report.js';
import { readEvents, readStageSpans } from '../store/reader.js';
import { BenchtopError, UsageError } from '../util/errors.js';
import { isWholeStage } from '../wording/config.js';
import type { ExportSource } from './common/export-format.js';
import { configOfStage, modelOfStage } from './common/stage-facts.js';
import { type Peaks, readPeaks } from './vllm-peaks.js';

/** vLLM's names for the APIs. One that it cannot benchmark keeps benchtop's name. */
const BACKENDS: Partial<Record<ApiName, string>> = {
  chat: 'openai-chat',
  completions: 'openai',
  embeddings: 'openai-embeddings',
  rerank: 'vllm-rerank',
};

/** vLLM's names for the statistics of a timing. */
const STATISTICS: Record<string, keyof Distribution> = {
  mean: 'mean',
  median: 'p50',
  std: 'std',
  p50: 'p50',
  p90: 'p90',
  p95: 'p95',
  p99: 'p99',
  'p99.9': 'p99_9',
};

type Fields = Record<string, string | number | boolean | null>;

/** Yields a line for each stage, with the object that `vllm bench serve --save-result` writes. */
export function* vllmResults({ report, plan, db }: ExportSource): Generator<string> {
  const { session, simulated } = report;
  if (runsJobs(report))
    throw new UsageError(
      `${session} ran jobs, and the vllm format describes requests to a model server.\nUse --format csv, or benchtop jobs --json.`,
    );
  // A reader of this format could not tell a stage that was cut short or run again from a result.
  const stages = report.stages.filter((stage) => isWholeStage(stage) && stage.samples.issued > 0);
  if (stages.length === 0)
    throw new BenchtopError(
      `${session} has no measured stage, so there is no result to write.\nSee what happened with: benchtop report ${session}`,
    );
  const api = plan && 'api' in plan.target ? plan.target.api : null;
  const backend = api === null ? (report.target ?? null) : (BACKENDS[api] ?? api);
  const pooling = api === null ? Boolean(report.throughput.inputs_per_s) : !API_TRAITS[api].generates;
  const tokenizer = plan?.data.tokenizer ?? null;
  const [spans, peaks] = [readStageSpans(db, readEvents(db)), readPeaks(db)];
  for (const stage of stages) {
    const config = configOfStage(report, stage);
    const endMs = spans.get(stage.stage)?.toMs;
    const fields: Fields = {
      date: endMs === undefined ? null : localDate(endMs),
      endpoint_type: backend,
      backend,
      label: simulated ? `${session}-simulated` : session,
      model_id: modelOfStage(report, stage),
      tokenizer_id: tokenizer === 'none' ? null : tokenizer,
      num_prompts: stage.samples.issued,
      simulated,
      stage: stage.stage,
      ...(config && { config: config.config, config_outcome: config.outcome }),
      ...traffic(stage.load),
      duration: stage.duration_s,
      completed: stage.samples.completed,
      failed: stage.samples.failed,
      total_input_tokens: stage.tokens.input,
      request_throughput: stage.throughput.samples_per_s,
      ...(pooling ? poolingFigures(stage) : generationFigures(stage, peaks.get(stage.stage))),
      ...statistics('e2el', stage.latency_ms),
    };
    for (const [name, value] of Object.entries(config?.params ?? {}))
      fields[name in fields ? `param_${name}` : name] = value;
    yield `${JSON.stringify(fields)}\n`;
  }
}

function traffic(load: Load): Fields {
  const max_concurrency = load.concurrency;
  if (load.mode !== 'rate') return { request_rate: 'inf', burstiness: 1, max_concurrency };
  // vLLM writes a constant rate's burstiness as a bare Infinity, which is not JSON.
  const burstiness = load.arrival === 'gamma' ? load.burstiness : load.arrival === 'constant' ? 'inf' : 1;
  return { request_rate: load.rate, burstiness, max_concurrency };
}

function generationFigures(stage: StageFigures, peaks: Peaks | undefined): Fields {
  const { input, output } = stage.tokens;
  return {
    total_output_tokens: output,
    request_goodput: stage.throughput.goodput_per_s,
    output_throughput: stage.throughput.output_tokens_per_s,
    total_token_throughput: rateOf(input === null || output === null ? null : input + output, stage),
    max_output_tokens_per_s: peaks?.chunksPerS ?? null,
    max_concurrent_requests: peaks?.inFlight ?? null,
    ...statistics('ttft', stage.ttft_ms),
    ...statistics('tpot', stage.tpot_ms),
    ...statistics('itl', stage.itl_ms),
  };
}

function poolingFigures(stage: StageFigures): Fields {
  const inputsPerS = stage.throughput.inputs_per_s ?? null;
  return {
    total_input_sequences: inputsPerS === null ? null : Math.round(inputsPerS * stage.duration_s),
    input_sequence_throughput: inputsPerS,
    total_token_throughput: rateOf(stage.tokens.input, stage),
  };
}

function rateOf(total: number | null, { duration_s }: StageFigures): number | null {
  return total === null || duration_s === 0 ? null : total / duration_s;
}

function statistics(timing: string, values: Distribution): Fields {
  return Object.fromEntries(Object.entries(STATISTICS).map(([name, at]) => [`${name}_${timing}_ms`, values[at]]));
}

/** "20250131-142359". */
function localDate(atMs: number): string {
  const shifted = new Date(atMs - 60_000 * new Date(atMs).getTimezoneOffset());
  return shifted.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
}
