import type { FileRecord } from '../datasets/file-record.js';
import type { RowLabels } from '../datasets/row-labels.js';
import { type GeneratedDataset, syntheticDataset, tracedDataset, withOutputLengths } from '../datasets/synthetic.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Dataset } from '../protocol/dataset.js';
import type { DataPlan, Params, Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import type { ConfigRows } from '../session/grid-runner.js';
import { type TokenizerTrial, tryTokenizer } from '../tokens/exact-lengths.js';
import { LazyTokenizer } from '../tokens/lazy-tokenizer.js';
import { formatInteger } from '../util/format.js';
import { type DataLaunch, openFile } from './dataset-file.js';
import { hasRows } from './job-options.js';
import type { Settings } from './options.js';
import { asRequests } from './request-shape.js';
import { withParams } from './server-grid.js';
import { describeRange, describeReplies } from './target.js';

const SYNTHETIC_ROWS = 100;
const SYNTHETIC_TOKENS = 128;
const LENGTH_OPTIONS = ['input-tokens', 'prefix-tokens'] as const;

/** A command with no dataset has one sample, with no input. */
const ONCE: Dataset = { size: 1, rowFor: () => ({ number: 0, row: { input: null } }), close: () => undefined };

type PlanSoFar = Pick<Plan, 'target' | 'workers' | 'seed'>;
type OpenedFile = Awaited<ReturnType<typeof openFile>>;

interface Source
  extends Pick<DataPlan, 'file' | 'digest' | 'ungrouped_digest' | 'column' | 'detected' | 'traced' | 'input_tokens'> {
  dataset: Dataset;
  /** This is `dataset` again if its text is generated and exact lengths were requested. */
  exact: GeneratedDataset | null;
  labels?: RowLabels;
  hasRequests?: boolean;
  warnings: Warning[];
}

export interface OpenedData {
  dataset: Dataset;
  warnings: Warning[];
  tokenizer: LazyTokenizer;
  /** Call this before the first `rowFor`. It never rejects, and `dataset.close()` ends whatever it still runs. */
  ready(model: string | null): Promise<Warning[]>;
  /** Gives the dataset the lengths of a grid's configuration. `ready` must be called again. */
  reshape(params: Params, rows: ConfigRows): void;
}

export async function openData(
  launch: DataLaunch,
  plan: PlanSoFar,
  own?: Iterable<FileRecord>,
): Promise<OpenedData & { data: DataPlan; labels?: RowLabels }> {
  const { settings, simulated } = launch;
  const { shuffle = false, 'prefix-tokens': prefix = 0, 'output-tokens': output = null } = settings;
  const file = hasRows(settings) ? await openFile(launch, plan.target, plan.seed, own) : null;
  let [source, firstRow] = [shaped(file, settings, plan, plan.seed), 0];
  const { dataset: first, exact: _, hasRequests: __, warnings, labels, ...found } = source;
  const named = settings.tokenizer ?? (simulated ? 'none' : null);
  const tokenizer = new LazyTokenizer(named, plan.workers, CAPABILITIES[plan.target.kind].takesPrompts);
  const trials = new Map<string | null, TokenizerTrial>();
  return {
    dataset: {
      size: first.size,
      rowFor: (sample) => source.dataset.rowFor(sample < 0 ? sample : sample - firstRow),
      dueMs: first.dueMs && ((sample) => first.dueMs?.(sample - firstRow) ?? 0),
      close() {
        tokenizer.close();
        first.close();
      },
    },
    data: { ...found, rows: first.size, shuffle, prefix_tokens: prefix, output_tokens: output, tokenizer: named },
    warnings,
    labels,
    tokenizer,
    async ready(model) {
      const { exact } = source;
      if ((exact === null || simulated) && !tokenizer.named) return [];
      const trial = trials.get(model) ?? (await tryTokenizer(tokenizer, model, exact !== null));
      trials.set(model, trial);
      if (trial.vocabulary) exact?.useVocabulary(trial.vocabulary);
      return trial.warnings;
    },
    reshape(params, rows) {
      source = shaped(file, withParams(settings, params), plan, plan.seed + rows.variant);
      firstRow = rows.firstRow;
    },
  };
}

/** Makes the rows into requests. `wordSeed` decides only the words and images that are generated, and no length. */
function shaped(file: OpenedFile | null, settings: Settings, plan: PlanSoFar, wordSeed: number): Source {
  const prompts = file ? fromFile(file, wordSeed) : synthetic(settings, plan, wordSeed);
  const source = { ...prompts, ...asRequests(prompts, settings, plan.target, wordSeed) };
  const output = settings['output-tokens'];
  return Array.isArray(output) ? { ...source, dataset: withOutputLengths(source.dataset, output, plan.seed) } : source;
}

function fromFile({ dataset, traced, ...found }: OpenedFile, wordSeed: number): Source {
  const exact = traced ? tracedDataset(dataset, wordSeed) : null;
  return { ...found, dataset: exact ?? dataset, exact, traced, input_tokens: null };
}

function synthetic(settings: Settings, { target, seed }: PlanSoFar, wordSeed: number): Source {
  const noFile = { traced: false, file: null, digest: null, column: null, warnings: [] };
  if (target.kind === 'command')
    return { ...noFile, dataset: ONCE, exact: null, detected: 'no dataset', input_tokens: null };
  const { 'input-tokens': tokens = SYNTHETIC_TOKENS, 'prefix-tokens': prefix = 0, tokenizer = 'none' } = settings;
  const size = settings['dataset-samples'] ?? SYNTHETIC_ROWS * (settings['batch-size'] ?? 1);
  const dataset = syntheticDataset(size, tokens, seed, prefix, settings.turns, wordSeed);
  const asked = tokenizer !== 'none' || LENGTH_OPTIONS.some((name) => settings[name]);
  const detected = [
    `synthetic prompts of ${describeRange(tokens, asked ? 'token' : 'word')}`,
    settings.turns !== undefined && `in conversations of ${describeRange(settings.turns, 'turn')}`,
    prefix > 0 && `after a shared prefix of ${formatInteger(prefix)}`,
    describeReplies(settings, target),
  ]
    .filter(Boolean)
    .join(', ');
  return { ...noFile, dataset, exact: asked ? dataset : null, detected, input_tokens: tokens };
}
