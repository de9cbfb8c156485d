import { planDryRun } from '../../../engine/plan/dry-run.js';
import type { Launch } from '../../../engine/plan/launch.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import { describeLoad, describeSteps } from '../../../engine/protocol/load.js';
import type { ConversationPlan, Plan } from '../../../engine/protocol/plan.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatDuration, formatInteger, formatNumber, pluralize } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { gridLines } from './dry-run-grid.js';
import { outputWidth, print } from './print.js';
import { labelled } from './table.js';

const INDENT = '  ';
const SHOWN_LENGTH = 400;
const LINE_LENGTH = 20_000;

/** Prints what `run` would do. */
export async function dryRun(launch: Launch): Promise<number> {
  const { plan, nodes, commands, request, warnings, refusal } = await planDryRun(launch);
  const { file, rows, shuffle, detected } = plan.data;
  const source =
    file === null ? detected : `${file}: ${pluralize(rows, 'row')}${shuffle ? ', shuffled' : ''}; ${detected}`;
  const body = JSON.stringify(request?.body, shortened, 2)?.split('\n') ?? [];
  const sections: [string, string[]][] = [
    ['Plan', labelled(planRows(plan, nodes), outputWidth() - INDENT.length).split('\n')],
    ['Configurations', plan.grid ? gridLines(plan, plan.grid) : []],
    [
      `Workers${plan.grid ? ' of the first configuration' : ''}, in ${plan.workers.cwd}`,
      commands.map(({ worker, line }) => `${worker}  ${line}`),
    ],
    ['Dataset', source ? [source] : []],
    ['First request', [...(request?.head ?? []), ...body]],
    ['Warnings', warnings.map(({ message }) => message)],
  ];
  for (const [title, lines] of sections)
    if (lines.length > 0) print(`${oneLine(title)}\n${lines.map(indented).join('\n')}\n`);
  if (refusal !== null) throw refusal;
  print('Nothing was started.');
  return EXIT.ok;
}

function planRows(plan: Plan, nodes: string | null): string[][] {
  const { name, model, row_models, group_by, conversations, seed, target, workers, load, steps, slo } = plan;
  const { warmup, warmup_ms, gpu_price, length, patience, telemetry, job_output, hooks } = plan;
  const { gpus, ready_line, ready_timeout_ms, restarts } = workers;
  const request = 'api' in target ? listed({ api: target.api, stream: target.stream }) : '';
  const warming = warmup_ms
    ? formatDuration(warmup_ms)
    : warmup > 0 && pluralize(warmup, CAPABILITIES[target.kind].noun);
  const supervision = CAPABILITIES[target.kind].processPerSample
    ? ''
    : listed({ ready_line, ready_timeout_ms, restarts });
  return [
    ['Name', name],
    ['Model', model ?? row_models?.join(', ') ?? ''],
    ['Target', [target.kind, request].filter(Boolean).join(', ')],
    workers.command === null && 'urls' in target
      ? ['Servers', target.urls.join(' ')]
      : ['Workers', [gpus.length, supervision].filter(Boolean).join(', ')],
    ['Nodes', nodes ?? ''],
    ['Load', describeLoad(load) + (warming ? `, after ${warming} to warm up` : '')],
    ['Turns', conversations ? describeTurns(conversations) : ''],
    ['Steps', steps === null ? '' : describeSteps(steps)],
    ['SLO', slo?.bounds.map(({ text }) => text).join(', ') ?? ''],
    ['GPU price', gpu_price === undefined ? '' : `${gpu_price} for an hour`],
    ['Group by', group_by ?? ''],
    ['Length', listed(length)],
    ['Limits', listed({ ...patience, stall_ms: job_output?.stall_ms ?? null })],
    ...(job_output?.metrics ?? []).map((metric) => ['Metric', `${metric.name} from ${metric.regex}`]),
    ['On failure', hooks?.on_fail ?? ''],
    ['At the end', hooks?.on_end ?? ''],
    ['Telemetry', listed(telemetry)],
    ['Seed', String(seed)],
  ].filter(([, value]) => value !== '');
}

function describeTurns({ mean_turns, think_ms }: ConversationPlan): string {
  const think = [...new Set(think_ms)].map((ms) => formatDuration(ms)).join(' to ');
  return `${formatNumber(mean_turns)} in a conversation on average, with a think time of ${think}. The load counts conversations, and the length counts turns`;
}

/** Lists the values that are set, under the names of their flags. */
function listed(values: object): string {
  return Object.entries(values)
    .filter(([, value]) => value !== null && value !== false)
    .map(([key, value]) => {
      const name = key.replace(/_ms$/, '').replaceAll('_', '-');
      return value === true ? name : `${name} ${key.endsWith('_ms') ? formatDuration(value) : value}`;
    })
    .join(', ');
}

function shortened(_: string, value: unknown): unknown {
  if (typeof value !== 'string' || value.length <= SHOWN_LENGTH) return value;
  return `${value.slice(0, SHOWN_LENGTH)}… (${formatInteger(value.length)} characters)`;
}

function indented(line: string): string {
  return `${INDENT}${/^ */.exec(line)?.[0]}${oneLine(line, LINE_LENGTH)}`;
}
