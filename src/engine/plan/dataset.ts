import type { FileRecord } from '../datasets/file-record.js';
import type { RowLabels } from '../datasets/row-labels.js';
import {
  type GeneratedDataset,
  syntheticDataset,
  tracedDataset,
  withOutputLengths,
  withOverrides,
} from '../datasets/synthetic.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Dataset } from '../protocol/dataset.js';
import type { DataPlan, Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { tryTokenizer } from '../tokens/exact-lengths.js';
import { LazyTokenizer } from '../tokens/lazy-tokenizer.js';
import { formatInteger } from '../util/format.js';
import { type DataLaunch, openFile } from './dataset-file.js';
import { hasRows } from './job-options.js';
import type { Settings } from './options.js';
import { asRequests } from './request-shape.js';
import { describeRange, describeReplies } from './target.js';

const SYNTHETIC_ROWS = 100;
const SYNTHETIC_TOKENS = 128;
const LENGTH_OPTIONS = ['input-tokens', 'prefix-tokens'] as const;

/** A command with no dataset has one sample, with no input. */
const ONCE: Dataset = { size: 1, rowFor: () => ({ number: 0, row: { input: null } }), close: () => undefined };

type PlanSoFar = Pick<Plan, 'target' | 'workers' | 'seed'>;

interface Source extends Pick<DataPlan, 'file' | 'digest' | 'column' | 'detected' | 'traced' | 'input_tokens'> {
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
}

export async function openData(
  launch: DataLaunch,
  plan: PlanSoFar,
  own?: Iterable<FileRecord>,
): Promise<OpenedData & { data: DataPlan; labels?: RowLabels }> {
  const { settings, simulated } = launch;
  const { shuffle = false, 'prefix-tokens': prefix = 0, 'output-tokens': output = null } = settings;
  const source = hasRows(settings) ? await fromFile(launch, plan, own) : synthetic(settings, plan);
  const {
    dataset: plain,
    exact,
    warnings,
    labels,
    hasRequests: _,
    ...found
  } = { ...source, ...asRequests(source, settings, plan.target, plan.seed) };
  const named = settings.tokenizer ?? (simulated ? 'none' : null);
  const tokenizer = new LazyTokenizer(named, plan.workers, CAPABILITIES[plan.target.kind].takesPrompts);
  const rows = Array.isArray(output) ? withOutputLengths(plain, output, plan.seed) : plain;
  const close = (): void => {
    tokenizer.close();
    rows.close();
  };
  return {
    dataset: withOverrides(rows, { close }),
    data: { ...found, rows: rows.size, shuffle, prefix_tokens: prefix, output_tokens: output, tokenizer: named },
    warnings,
    labels,
    tokenizer,
    ready: async (model) =>
      (exact !== null && !simulated) || tokenizer.named ? tryTokenizer(tokenizer, model, exact) : [],
  };
}

async function fromFile(launch: DataLaunch, { target, seed }: PlanSoFar, own?: Iterable<FileRecord>): Promise<Source> {
  const { dataset, traced, ...found } = await openFile(launch, target, seed, own);
  const exact = traced ? tracedDataset(dataset, seed) : null;
  return { ...found, dataset: exact ?? dataset, exact, traced, input_tokens: null };
}

function synthetic(settings: Settings, { target, seed }: PlanSoFar): Source {
  const noFile = { traced: false, file: null, digest: null, column: null, warnings: [] };
  if (target.kind === 'command')
    return { ...noFile, dataset: ONCE, exact: null, detected: 'no dataset', input_tokens: null };
  const { 'input-tokens': tokens = SYNTHETIC_TOKENS, 'prefix-tokens': prefix = 0, tokenizer = 'none' } = settings;
  const size = settings['dataset-samples'] ?? SYNTHETIC_ROWS * (settings['batch-size'] ?? 1);
  const dataset = syntheticDataset(size, tokens, seed, prefix, settings.turns);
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
