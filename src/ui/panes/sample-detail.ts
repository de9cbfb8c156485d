import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { AttemptDetail, SampleDetail } from '../../engine/protocol/inspect.js';
import { formatInteger, formatLatency, formatMemory, pluralize } from '../../engine/util/format.js';
import { capitalized, oneLine } from '../../engine/util/text.js';
import { sampleAnswer, sampleNeeds, selectedSample } from '../state/sample-list.js';
import { metricPairs } from '../text/metrics.js';
import { clamp } from '../text/numbers.js';
import { dim, type Line, styled } from '../widgets/line.js';
import { flow, paragraph, section, wrapText } from '../widgets/text.js';
import { awaiting, type Detail } from './pane.js';
import { STATUSES } from './sample-rows.js';

const LONG_INPUT_ROWS = 20;

export const sampleDetail: Detail = {
  needs: sampleNeeds,

  draw(view, columns) {
    const row = selectedSample(view);
    const { noun } = CAPABILITIES[view.snapshot.target];
    if (row === undefined) return { title: capitalized(noun), notes: [], lines: [[dim(`No ${noun} is selected.`)]] };
    const answered = sampleAnswer(view);
    const detail = answered?.answer;
    const last = detail?.attempts.at(-1);
    // The store lags the list by a moment, and the list may be frozen.
    const { word, style } = STATUSES[last && last.attempt >= row.attempt ? last.status : row.status];
    const head = { title: `${capitalized(noun)} ${row.id}`, notes: [[styled(style, word)]] };
    if (detail === undefined) return { ...head, lines: awaiting(`the ${noun}`, answered?.failure, columns) };
    if (detail === null) return { ...head, lines: paragraph('dim', 'Its details have not been saved yet.', columns) };
    const inFlight = row.status === 'in-flight' && last?.status === 'in-flight';
    const soFar = inFlight
      ? [`${formatLatency(row.duration_ms)} old`, ...(row.tokens ? [`${pluralize(row.tokens, 'chunk')} so far`] : [])]
      : [];
    const error = last?.error && paragraph('bad', `${last.error.kind}: ${last.error.message}`, columns);
    const input = section('Input', text(detail.input, columns), tokenNote(last?.input_tokens));
    const output = section('Output', text(detail.output, columns), tokenNote(last?.output_tokens));
    const lines = [
      ...flow([...facts(detail, last), ...soFar.map((text) => [text])], columns),
      ...(error ? section('Error', error) : []),
      ...(last ? section('Timeline', timeline(detail.attempts, last, columns), timeOfDay(last.planned_at)) : []),
      // A long prompt would bury the reply.
      ...(input.length > LONG_INPUT_ROWS && detail.output ? [...output, ...input] : [...input, ...output]),
    ];
    return { ...head, lines };
  },
};

function facts({ row, metrics }: SampleDetail, last: AttemptDetail | undefined): Line[] {
  const fact = (label: string, value: string | number | null): Line[] =>
    value === null ? [] : [[dim(`${label} `), oneLine(String(value))]];
  if (last === undefined) return fact('dataset row', row);
  return [
    ...fact('worker', last.worker),
    ...fact('dataset row', row),
    ...fact('attempt', last.attempt),
    ...fact('exit code', last.exit_code),
    ...fact('peak GPU memory', last.peak_gpu_memory_mb === null ? null : formatMemory(last.peak_gpu_memory_mb)),
    ...(last.disturbed ? [[styled('warning', 'disturbed by a pause')]] : []),
    ...metricPairs(metrics),
    ...fact('log', last.log),
  ];
}

/** The earlier attempts in a row each, then the phases of the last as bars on one scale. */
function timeline(attempts: AttemptDetail[], last: AttemptDetail, columns: number): Line[] {
  const earlier = attempts.slice(0, -1).map(({ attempt, worker, status, error, planned_at }): Line => {
    const { word, style } = STATUSES[status];
    const cause = error ? oneLine(` ${error.kind}: ${error.message}`) : '';
    return [
      dim(`attempt ${attempt} at ${timeOfDay(planned_at)} on ${oneLine(worker)} `),
      styled(style, word),
      ' ',
      cause,
    ];
  });
  const { sent_ms, first_chunk_ms, last_chunk_ms, ended_ms, chunks, longest_gap_ms } = last;
  if (ended_ms === null) return [...earlier, [dim('Its times are known once it has ended.')]];
  const phases: [name: string, fromMs: number | null, toMs: number | null][] = [
    ['until sent', 0, sent_ms],
    ['first chunk', sent_ms, first_chunk_ms],
    ['streaming', first_chunk_ms, last_chunk_ms],
    [sent_ms === null ? 'never sent' : 'sent to end', sent_ms ?? 0, ended_ms],
  ];
  const width = clamp(columns - 21, 1, 60);
  const cell = (atMs: number): number => clamp(Math.round((atMs / (ended_ms || 1)) * width), 0, width);
  const bars = phases.flatMap(([name, fromMs, toMs]): Line[] => {
    if (fromMs === null || toMs === null) return [];
    const start = Math.min(cell(fromMs), width - 1);
    const stretch = '━'.repeat(Math.max(0, cell(toMs) - start)) || '╸';
    return [
      [
        dim(name.padEnd(12)),
        formatLatency(toMs - fromMs).padStart(7),
        ' '.repeat(2 + start),
        styled('accent', stretch),
      ],
    ];
  });
  const gap = longest_gap_ms === null ? '' : `, longest gap ${formatLatency(longest_gap_ms)}`;
  return [...earlier, ...bars, ...(chunks > 0 ? paragraph('dim', pluralize(chunks, 'chunk') + gap, columns) : [])];
}

function text(value: string | null, columns: number): Line[] {
  if (!value) return [[dim(value === null ? 'None until it has ended.' : 'Empty.')]];
  return wrapText(value, columns).map((row) => [row]);
}

function tokenNote(count: number | null | undefined): string {
  return count === null || count === undefined ? '' : `${formatInteger(count)} tokens`;
}

function timeOfDay(atMs: number): string {
  return new Date(atMs).toTimeString().slice(0, 8);
}
