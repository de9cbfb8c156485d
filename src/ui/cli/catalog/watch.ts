import { PANE_NAMES } from '../../state/view.js';
import { type Command, switchFlag, textFlag } from '../command.js';
import { nodeFlags } from '../nodes/flags.js';
import { JSON_FLAG } from './flags.js';

const ANY_SESSION = { takes: '[session]', maxWords: 1, offer: 'sessions' } as const;

export const WATCH: Command[] = [
  {
    name: 'attach',
    ...ANY_SESSION,
    summary: "open a session's dashboard",
    flags: {
      'read-only': switchFlag('disable the keys that change the session'),
      pane: textFlag('NAME', `show just one pane: jobs, ${PANE_NAMES.join(', ')}`, ['jobs', ...PANE_NAMES]),
    },
    examples: [
      ['Come back after the connection dropped', 'benchtop attach'],
      ['Keep the GPUs in a side pane', "tmux split-window -h -l 40 'benchtop attach --pane gpus'"],
    ],
    run: async (args) => (await import('../commands/attach.js')).attach(args),
  },
  {
    name: 'top',
    takes: '',
    maxWords: 0,
    summary: 'show the GPUs, who uses them, and the live sessions',
    flags: {
      once: switchFlag('print one reading and exit, as without a terminal'),
      json: switchFlag('print one reading as JSON'),
      ...nodeFlags('watch'),
    },
    examples: [
      ['Watch the whole machine', 'benchtop top'],
      ['See which GPUs are free', 'benchtop top --once'],
      ['Watch three machines', 'benchtop top --hosts gpu1,gpu2,gpu3'],
    ],
    run: async (args) => (await import('../commands/top.js')).top(args),
  },
  {
    name: 'ls',
    takes: '',
    maxWords: 0,
    summary: 'list the sessions, the newest first',
    flags: { json: JSON_FLAG },
    examples: [
      ['List them all', 'benchtop ls'],
      ["Print the newest one's folder", "benchtop ls --json | jq -r '.[0].folder'"],
    ],
    run: async (args) => (await import('../commands/ls.js')).ls(args),
  },
  {
    name: 'status',
    ...ANY_SESSION,
    summary: "print a session's progress, workers and GPUs",
    flags: {
      json: JSON_FLAG,
      tmux: switchFlag("print one line for tmux's status bar; none if no session is live or has just failed"),
    },
    examples: [
      ['Read the counts in a script', 'benchtop status eval-7f3a --json | jq .samples'],
      ['Show the progress in the status bar', "tmux set -g status-right '#(benchtop status --tmux)'"],
    ],
    run: async (args) => (await import('../commands/status.js')).status(args),
  },
  {
    name: 'logs',
    ...ANY_SESSION,
    summary: "print the workers' output",
    flags: {
      worker: textFlag('W', 'only this worker, such as w0', 'workers'),
      sample: textFlag('ID', "only this job's last attempt"),
      tail: textFlag('N', 'only the last N lines of each log'),
      follow: { ...switchFlag('keep printing until the session ends'), alias: 'f' },
    },
    examples: [
      ['Follow one worker', 'benchtop logs --worker w0 -f'],
      ['See why a job failed', 'benchtop logs eval-7f3a --sample 12'],
    ],
    run: async (args) => (await import('../commands/logs.js')).logs(args),
  },
  {
    name: 'wait',
    ...ANY_SESSION,
    summary: 'wait for the end, print the summary and exit as run would',
    flags: { strict: switchFlag('exit with 1 unless the session ran to its end and every job or request completed') },
    examples: [['Publish only if a detached session succeeds', 'benchtop wait eval-7f3a && ./publish.sh']],
    run: async (args) => (await import('../commands/wait.js')).wait(args),
  },
];
