import type { SampleDetail } from '../../protocol/inspect.js';
import { nounOf, type Report } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import { SampleLookup } from '../../store/sample-lookup.js';
import type { Db } from '../../store/schema.js';
import { oneLine } from '../../util/text.js';
import { format } from './chart.js';
import { configLabel, type Grid } from './grid.js';
import { badge, definitions, type HtmlContent, html, section } from './markup.js';

const SLOWEST_SHOWN = 5;
const KINDS_SHOWN = 5;
const TEXT_LENGTH = 2000;

export function samples(db: Db, report: Report, grid: Grid | null): HtmlContent {
  const lookup = new SampleLookup(db, false);
  const slowest = lookup.page({ about: 'samples', list: 'slowest', offset: 0, count: SLOWEST_SHOWN }).rows;
  const configOf = (id: number): string | null => {
    if (grid === null) return null;
    const [number] = db
      .prepare('SELECT stage FROM attempts WHERE sample = ? ORDER BY attempt DESC')
      .raw()
      .get([id]) as number[];
    return (
      configLabel(
        report.stages.find(({ stage }) => stage === number),
        grid,
      ) ?? null
    );
  };
  const details = (ids: number[]): HtmlContent => ids.map((id) => sampleDetails(lookup.detail(id), configOf(id)));
  const noun = nounOf(report);
  const note = `${FILES.outputs} has every ${noun} in full.`;
  return [
    section(
      `Failed ${noun}s`,
      report.samples.failed > 0 && details(someFailed(db)),
      `These are the first and last failures of the most common kinds. ${note}`,
    ),
    section(`Slowest ${noun}s`, details(slowest.map(({ id }) => id)), note),
  ];
}

function someFailed(db: Db): number[] {
  const query = `SELECT min(sample), max(sample) FROM attempts a INDEXED BY failures
    WHERE status != 'completed' AND status = 'failed' AND sample >= 0
      AND NOT EXISTS (SELECT 1 FROM attempts WHERE sample = a.sample AND attempt > a.attempt)
    GROUP BY error ->> 'kind' ORDER BY count(*) DESC, min(sample) LIMIT ${KINDS_SHOWN}`;
  return [...new Set((db.prepare(query).raw().all() as number[][]).flat())];
}

function sampleDetails(sample: SampleDetail | null, config: string | null): HtmlContent {
  const last = sample?.attempts.at(-1);
  if (!sample || !last) return null;
  const sinceSent = (atMs: number | null): number | null =>
    atMs === null || last.sent_ms === null ? null : atMs - last.sent_ms;
  return html`<details><summary><b>#${sample.id}</b><span>${last.worker}${last.host !== undefined && ` on ${last.host}`}</span><span>${format(sinceSent(last.ended_ms), 'ms')}</span>${
    last.error && badge(last.error.kind, 'bad')
  }<bdi class="preview">${oneLine(last.error?.message ?? sample.input, 200)}</bdi></summary>${definitions([
    ['Configuration', config],
    ['Error', last.error && excerpt(last.error.message)],
    ['Attempt', last.attempt > 1 && last.attempt],
    ['TTFT', last.first_chunk_ms !== null && format(sinceSent(last.first_chunk_ms), 'ms')],
    ['Tokens', last.output_tokens !== null && `${format(last.input_tokens)} in, ${format(last.output_tokens)} out`],
    ['GPU memory', last.peak_gpu_memory_mb !== null && format(last.peak_gpu_memory_mb, 'mib')],
    ['Log', last.log],
    ['Input', excerpt(sample.input)],
    ['Output', excerpt(sample.output)],
  ])}</details>\n`;
}

function excerpt(text: string | null): HtmlContent {
  if (!text) return null;
  const cut = text.length > TEXT_LENGTH && html`<span class="dim"> … cut at ${format(TEXT_LENGTH)} characters</span>`;
  // HTML drops a newline that follows <pre>, so it is given one to drop.
  return html`<pre>\n${text.slice(0, TEXT_LENGTH)}${cut}</pre>`;
}
