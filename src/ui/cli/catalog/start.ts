import { CLUSTER_FLAGS, OPTIONS, type OptionName } from '../../../engine/plan/options.js';
import { type Command, switchFlag, textFlag } from '../command.js';
import { FORCE, optionFlags } from './flags.js';

/** These would point the demo at something real, whose figures must not be labelled simulated. */
const NOT_IN_DEMO: OptionName[] = ['url', 'target', 'handler'];
const CLUSTER_GROUP = OPTIONS.slurm.group;

const CONTINUE_GROUPS = ['Workers', CLUSTER_GROUP, 'Timeouts'];
/** `continue` also takes the options for the display, for placing and watching jobs, and those that may hold an unstored secret. */
const CONTINUE_OPTIONS: OptionName[] = [
  'detach',
  'no-ui',
  'verbose',
  'concurrency',
  'wait',
  'max-gpus',
  'gpus-per-job',
  'gpu-memory',
  'metric',
  'stall',
  'on-fail',
  'on-end',
  'api-key-env',
  'header-env',
  'header',
  'url',
  'extra-body',
];

export const START: Command[] = [
  {
    name: 'run',
    takes: '[preset..] [-- command..]',
    maxWords: Number.POSITIVE_INFINITY,
    takesRest: true,
    offer: 'presets',
    summary: 'start a session and attach to it',
    flags: optionFlags(),
    examples: [
      ['Start a server on each free GPU, and measure it', 'benchtop run vllm --model Qwen/Qwen3-8B --gpus free'],
      ["Add flags to a preset's command", 'benchtop run vllm chat --model Qwen/Qwen3-8B -- --max-model-len 8192'],
      [
        'Load a running server with your prompts',
        'benchtop run --url gpu7:8000 --rate 40 --duration 5m --dataset chats.jsonl',
      ],
      [
        'Find the highest rate that meets an SLO',
        "benchtop run --url gpu7:8000 --slo 'ttft<200ms' --find-max rate=1..200",
      ],
      [
        'Find the best server configuration',
        'benchtop run vllm chat --model Qwen/Qwen3-8B --grid seqs=64,256 --sweep concurrency=16,64 -- --max-num-seqs {seqs}',
      ],
      ['Run a job for each row', 'benchtop run --gpus all --dataset ckpts.csv -- python eval.py {ckpt}'],
      [
        'Run the jobs on four Slurm nodes',
        "benchtop run --salloc='-N 4 --gpus-per-node 8' --gpus all --commands jobs.txt",
      ],
      ['Start two servers of your own', 'benchtop run --workers 2 -- python server.py --port {port}'],
    ],
    run: async (args) => (await import('../commands/run.js')).run(args),
  },
  {
    name: 'add',
    takes: '[session] [-- command..]',
    maxWords: 1,
    takesRest: true,
    offer: 'sessions',
    summary: "add a job to a session's queue, and print its id (default: the session called queue)",
    flags: {
      set: { ...textFlag('NAME=VALUE', "a value for the session's command; repeatable"), group: 'Job' },
      grid: { ...textFlag('NAME=A,B', 'several values, with a job for each combination; repeatable'), group: 'Job' },
      first: { ...switchFlag('put it at the front of the queue'), group: 'Job' },
      after: { ...textFlag('ID', 'run it only once that job has succeeded'), group: 'Job' },
      'gpus-per-job': { ...textFlag('N', 'how many GPUs it gets (default: 1)'), group: 'Job' },
      'gpu-memory': {
        ...textFlag('SIZE', 'the memory that it needs on each GPU, such as 10G; it may then share them'),
        group: 'Job',
      },
      ...optionFlags((name) => CLUSTER_FLAGS.some((each) => each === name)),
    },
    examples: [
      ['Run a command when a GPU is free', 'benchtop add -- python train.py --lr 3e-4'],
      ['Evaluate on two GPUs once job 0 has succeeded', 'benchtop add --after 0 --gpus-per-job 2 -- python eval.py'],
      ['Queue a job on the nodes of the current Slurm allocation', 'benchtop add --slurm -- python train.py'],
      ['Add a point to a grid', 'benchtop add lr --set lr=1e-4 --set seed=0'],
    ],
    run: async (args) => (await import('../commands/add.js')).add(args),
  },
  {
    name: 'demo',
    takes: '',
    maxWords: 0,
    summary: 'run with simulated servers and GPUs',
    flags: optionFlags((name) => !NOT_IN_DEMO.includes(name) && OPTIONS[name].group !== CLUSTER_GROUP),
    examples: [
      ['Look around, with no GPU needed', 'benchtop demo'],
      ['Overload four servers', 'benchtop demo --workers 4 --concurrency 200'],
      ['Rank six server configurations', 'benchtop demo --grid seqs=4,16,64 --grid gpus-per-worker=1,2'],
      ['Print only progress and the summary', 'benchtop demo --no-ui --samples 50'],
    ],
    run: async (args) => (await import('../commands/demo.js')).demo(args),
  },
  {
    name: 'continue',
    takes: '[session] [-- command..]',
    maxWords: 1,
    takesRest: true,
    offer: 'ended sessions',
    summary: 'run the unfinished requests or jobs of an ended session',
    flags: {
      ...optionFlags((name) => CONTINUE_GROUPS.includes(OPTIONS[name].group) || CONTINUE_OPTIONS.includes(name)),
      'retry-failed': { ...switchFlag('also run the failed requests, jobs or configurations again'), group: 'Session' },
      'only-failed': { ...switchFlag('run the failed requests or jobs again, and no others'), group: 'Session' },
      sample: { ...textFlag('ID', 'run only this request or job; repeatable'), group: 'Session' },
      force: { ...FORCE, group: 'Session' },
    },
    examples: [
      ['Continue the latest session', 'benchtop continue'],
      ['Give the failed jobs more time', 'benchtop continue eval-7f3a --retry-failed --gpus free --timeout 2h'],
    ],
    run: async (args) => (await import('../commands/continue.js')).continueCommand(args),
  },
];
