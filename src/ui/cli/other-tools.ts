import type { OptionName } from '../../engine/plan/options.js';

/** For each of our options, the flags that do its job in `vllm bench serve`, AIPerf and GuideLLM, or that users guess. */
const EQUIVALENTS: Partial<Record<OptionName, string[]>> = {
  url: ['base-url', 'host', 'port', 'endpoint', 'custom-endpoint'],
  model: ['model-names', 'served-model-name'],
  api: ['backend', 'endpoint-type', 'request-type'],
  'extra-body': ['extra-inputs', 'temperature', 'top-p', 'top-k', 'min-p'],
  dataset: ['dataset-path', 'dataset-name', 'input-file', 'data'],
  'dataset-samples': ['num-dataset-entries', 'data-samples'],
  'input-tokens': ['isl', 'random-input-len', 'input-len', 'synthetic-input-tokens-mean', 'prompt-input-tokens-mean'],
  'output-tokens': ['osl', 'random-output-len', 'output-len', 'sharegpt-output-len', 'output-tokens-mean'],
  'prefix-tokens': ['random-prefix-len', 'prefix-prompt-length'],
  tokenizer: ['processor'],
  concurrency: ['max-concurrency'],
  rate: ['request-rate', 'qps'],
  arrival: ['request-rate-mode', 'arrival-pattern', 'rate-type'],
  replay: ['fixed-schedule'],
  warmup: ['num-warmups', 'warmup-request-count'],
  samples: ['requests', 'jobs', 'num-prompts', 'request-count', 'num-requests', 'max-requests'],
  duration: ['benchmark-duration', 'max-seconds'],
  timeout: ['request-timeout-seconds'],
  seed: ['random-seed'],
  slo: ['goodput'],
  'report-dir': ['result-dir', 'save-result', 'artifact-dir', 'output-artifact-dir', 'output-path', 'output-dir'],
  'no-ui': ['disable-tqdm', 'disable-progress', 'ui-type'],
};

/** Points from another tool's flag to ours, if the command has that flag. */
export function otherToolHint(flag: string, known: readonly string[]): string {
  const typed = flag.replaceAll('_', '-');
  const [ours] =
    Object.entries(EQUIVALENTS).find(([name, theirs]) => known.includes(name) && theirs.includes(typed)) ?? [];
  return ours === undefined ? '' : ` In benchtop, use --${ours}.`;
}
