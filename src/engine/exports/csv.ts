import { describeLoad } from '../protocol/load.js';
import type { ConfigFigures, Report, StageFigures } from '../protocol/report.js';
import { csvCell } from '../report/csv-cell.js';
import { own } from '../util/values.js';
import { metSlo } from '../wording/slo.js';
import type { ExportSource } from './common/export-format.js';
import { configOfStage, modelOfStage } from './common/stage-facts.js';

const TIMINGS = ['ttft', 'tpot', 'itl', 'latency', 'schedule_lag'] as const;
const STATISTICS = ['mean', 'p50', 'p90', 'p95', 'p99', 'max'] as const;
/** A spreadsheet reads this as a number and not as a formula, so it needs no guard. */
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

type Value = string | number | boolean | null | undefined;
type Column = (stage: StageFigures, report: Report, config: ConfigFigures | undefined) => Value;

/** Users' scripts depend on these names, so every session has all of them. */
const COLUMNS: Record<string, Column> = {
  session: (_, { session }) => session,
  outcome: (_, { outcome }) => outcome,
  simulated: (_, { simulated }) => simulated,
  model: (stage, report) => modelOfStage(report, stage),
  stage: ({ stage }) => stage,
  load: ({ load }) => describeLoad(load),
  concurrency: ({ load }) => load.concurrency,
  rate_per_s: ({ load }) => (load.mode === 'rate' ? load.rate : null),
  skipped: ({ skipped }) => skipped,
  superseded: ({ superseded }) => superseded ?? false,
  config: ({ config }) => config,
  config_outcome: (_, __, config) => config?.outcome,
  config_ready_s: (_, __, config) => config?.ready_s,
  rank: ({ stage }, _, config) => (config?.result?.stage === stage ? config.rank : null),
  duration_s: ({ duration_s }) => duration_s,
  issued: ({ samples }) => samples.issued,
  completed: ({ samples }) => samples.completed,
  failed: ({ samples }) => samples.failed,
  cancelled: ({ samples }) => samples.cancelled,
  retries: ({ samples }) => samples.retries,
  input_tokens: ({ tokens }) => tokens.input,
  output_tokens: ({ tokens }) => tokens.output,
  token_source: ({ tokens }) => tokens.source,
  cache_hit_rate: ({ tokens }) => tokens.cache_hit_rate,
  samples_per_s: ({ throughput }) => throughput.samples_per_s,
  inputs_per_s: ({ throughput }) => throughput.inputs_per_s,
  input_tokens_per_s: ({ throughput }) => throughput.input_tokens_per_s,
  output_tokens_per_s: ({ throughput }) => throughput.output_tokens_per_s,
  goodput_per_s: ({ throughput }) => throughput.goodput_per_s,
  slo_attainment: ({ slo }) => slo?.attainment,
  slo_met: metSlo,
  efficiency_per: ({ efficiency }) => efficiency?.per,
  efficiency_count: ({ efficiency }) => efficiency?.count,
  output_tokens_per_s_per_user: ({ efficiency }) => efficiency?.output_tokens_per_s_per_user,
  output_tokens_per_s_per_gpu: ({ efficiency }) => efficiency?.output_tokens_per_s_per_gpu,
  gpu_price_per_hour: ({ efficiency }) => efficiency?.gpu_price,
  cost_per_million_output_tokens: ({ efficiency }) => efficiency?.cost_per_million_output_tokens,
  cost_per_million_tokens: ({ efficiency }) => efficiency?.cost_per_million_tokens,
  energy_j: ({ energy }) => energy.joules,
  output_tokens_per_j: ({ energy }) => energy.output_tokens_per_j,
  bottleneck: ({ bottleneck }) => bottleneck?.kind,
  ...Object.fromEntries(
    TIMINGS.flatMap((timing) =>
      STATISTICS.map((at): [string, Column] => [`${timing}_${at}_ms`, (stage) => stage[`${timing}_ms`][at]]),
    ),
  ),
};

/** A grid's params come last, so that the other columns keep their places. */
export function* stagesCsv({ report }: ExportSource): Generator<string> {
  const params = Object.keys(report.configs?.[0]?.params ?? {});
  yield line([...Object.keys(COLUMNS), ...params.map((name) => `param_${name}`)]);
  for (const stage of report.stages) {
    const config = configOfStage(report, stage);
    yield line([
      ...Object.values(COLUMNS).map((column) => column(stage, report, config)),
      ...params.map((name) => own(config?.params ?? {}, name)),
    ]);
  }
}

function line(values: Value[]): string {
  const texts = values.map((value) => String(value ?? ''));
  const cells = texts.map((text, at) =>
    typeof values[at] === 'string' && !NEGATIVE_NUMBER.test(text) ? csvCell(text) : text,
  );
  return `${cells.join(',')}\n`;
}
