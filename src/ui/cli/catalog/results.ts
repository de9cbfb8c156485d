import { type Command, switchFlag, textFlag } from '../command.js';
import { FORCE, JSON_FLAG } from './flags.js';

export const RESULTS: Command[] = [
  {
    name: 'jobs',
    takes: '[session]',
    maxWords: 1,
    offer: 'sessions',
    summary: "list a session's jobs with their parameters and results",
    flags: {
      sort: textFlag('NAME', 'sort by a metric, a parameter, duration, memory, state or id'),
      desc: switchFlag('put the highest first'),
      failed: switchFlag('only the jobs that failed'),
      json: JSON_FLAG,
      csv: switchFlag('print CSV, for a spreadsheet'),
    },
    examples: [
      ['Find the job with the lowest loss', 'benchtop jobs lr --sort loss'],
      ['See why jobs failed', 'benchtop jobs --failed'],
    ],
    run: async (args) => (await import('../commands/jobs.js')).jobs(args),
  },
  {
    name: 'report',
    takes: '[session]',
    maxWords: 1,
    offer: 'ended sessions',
    summary: 'rebuild and print the report of an ended session',
    flags: {
      json: switchFlag('print result_summary.json'),
      format: textFlag('markdown|csv|vllm|perfetto', 'print the report in this format instead'),
      'events-csv': switchFlag('also write events.csv'),
      force: FORCE,
    },
    examples: [
      ["Print the latest session's summary", 'benchtop report'],
      ['Open a run in ui.perfetto.dev', 'benchtop report eval-7f3a --format perfetto > trace.json'],
      ['Pick out one figure', 'benchtop report eval-7f3a --json | jq .ttft_ms.p99'],
    ],
    run: async (args) => (await import('../commands/report.js')).report(args),
  },
  {
    name: 'compare',
    takes: '<A> <B> [C..]',
    maxWords: Number.POSITIVE_INFINITY,
    offer: 'ended sessions',
    summary: 'show what changed between ended sessions, and rank them',
    flags: {
      'fail-on': textFlag(
        'LIMITS',
        "exit with 3 if a session is clearly worse than A by more than this, such as 5% or 'ttft.p50>10%,throughput<-5%'; repeatable",
      ),
      rank: textFlag(
        'METRIC',
        'rank by this: goodput, throughput, output-tokens or input-tokens per GPU, tokens-per-user, cost, or a timing such as ttft.p99 (default: goodput, or throughput without a shared SLO)',
      ),
      json: JSON_FLAG,
      markdown: switchFlag('print Markdown, for a pull request'),
      force: FORCE,
    },
    examples: [
      ['Compare two sessions by their names', 'benchtop compare before after'],
      ['Fail a CI job on a regression', 'benchtop compare ./baseline ./candidate --fail-on 5% --markdown'],
      ['Rank three sessions by their TTFT', 'benchtop compare base fp8 awq --rank ttft.p95'],
      ['Hold a session to a saved summary', "benchtop compare baseline.json after --fail-on 'ttft.p50>10%'"],
    ],
    run: async (args) => (await import('../commands/compare.js')).compare(args),
  },
];
