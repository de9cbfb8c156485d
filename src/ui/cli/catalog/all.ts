import type { Command, Example } from '../command.js';
import { CONTROL } from './control.js';
import { HOUSEKEEPING } from './housekeeping.js';
import { RESULTS } from './results.js';
import { START } from './start.js';
import { WATCH } from './watch.js';

/** The commands are described apart from their code, which loads only when one runs. */
export const GROUPS: readonly { title: string; commands: readonly Command[] }[] = [
  { title: 'Start', commands: START },
  { title: 'Watch', commands: WATCH },
  { title: 'Control', commands: CONTROL },
  { title: 'Results', commands: RESULTS },
  { title: 'Housekeeping', commands: HOUSEKEEPING },
];

export const COMMANDS: readonly Command[] = GROUPS.flatMap(({ commands }) => commands);

export const EXAMPLES: readonly Example[] = [
  ['Look around, with no GPU needed', 'benchtop demo'],
  ['Start a server on each free GPU, and measure it', 'benchtop run vllm --model Qwen/Qwen3-8B --gpus free'],
  ['Load a server that is running', 'benchtop run --url localhost:8000 --rate 40 --duration 5m'],
  ['Run a job for each row', 'benchtop run --gpus all --dataset ckpts.csv -- python eval.py {ckpt}'],
  ['Come back after the connection dropped', 'benchtop attach'],
];

export const SESSION_NOTE =
  'A session is an id, a folder or a name. The default is the live session, or else the latest.';
