import { roundToDigits, UNKNOWN } from '../../util/format.js';
import type { Chart, Overlay } from './chart.js';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Markup is trusted HTML. Everything else that enters a template is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

export type HtmlContent = Markup | string | number | null | false | HtmlContent[];

export type Column<Row> = [title: string, cell: (row: Row) => HtmlContent, style?: 'text' | 'wraps' | 'prose'];

interface TableOptions<Row> {
  /** Neighbouring rows with the same heading stand under it. */
  headingOf?: (row: Row) => string | undefined;
  /** A row that has a remark shows it in place of all but its first `after` columns. */
  remark?: { after: number; of: (row: Row) => HtmlContent };
}

export function html(strings: TemplateStringsArray, ...parts: HtmlContent[]): Markup {
  return new Markup(strings.reduce((source, next, index) => source + sourceOf(parts[index - 1] ?? null) + next));
}

export function section(title: string, body: HtmlContent, note: HtmlContent = null): HtmlContent {
  const source = sourceOf(body);
  return (
    source !== '' &&
    html`<section><h2>${title}</h2>${note && html`<p class="note">${note}</p>`}${new Markup(source)}</section>\n`
  );
}

/** Columns that are unknown in every row are left out. A column without a `style` holds numbers. */
export function table<Row>(
  rows: readonly Row[],
  columns: Column<Row>[],
  { headingOf, remark }: TableOptions<Row> = {},
): HtmlContent {
  const known = columns.filter(([, cell]) => rows.some((row) => cell(row) !== UNKNOWN));
  const head = known.map(([title, , style = 'number']) => html`<th class="${style}">${title}</th>`);
  const kept = known.filter((column) => columns.indexOf(column) < (remark?.after ?? 0));
  const body = rows.map((row, index) => {
    const [heading, before] = [row, rows[index - 1]].map((each) =>
      each === undefined ? undefined : headingOf?.(each),
    );
    const above =
      heading !== undefined &&
      heading !== before &&
      html`<tr><td class="heading" colspan="${known.length}"><bdi>${heading}</bdi></td></tr>`;
    const text = remark?.of(row);
    const cells = (text ? kept : known).map(
      ([, cell, style = 'number']) => html`<td class="${style}">${cell(row)}</td>`,
    );
    const span = Math.max(1, known.length - kept.length);
    return html`${above}<tr>${cells}${text ? html`<td class="remark" colspan="${span}"><data value="">${text}</data></td>` : null}</tr>\n`;
  });
  return (
    rows.length > 0 &&
    html`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`
  );
}

/** The script sorts a cell by its `data` element, because its text is rounded or has a unit. */
export function sortedAs(value: number | null, text: (value: number) => HtmlContent): HtmlContent {
  return value === null ? UNKNOWN : html`<data value="${value}">${text(value)}</data>`;
}

export function callout(style: 'good' | 'bad' | 'warn' | 'plain', title: string, body: HtmlContent): HtmlContent {
  return html`<div class="callout ${style}"><h3>${title}</h3>${body}</div>`;
}

export function definitions(pairs: [string, HtmlContent][]): HtmlContent {
  const known = pairs.filter(([, value]) => value !== null && value !== false);
  return known.length > 0 && html`<dl>${known.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

export function badge(words: string, style: 'good' | 'bad' | 'warn'): Markup {
  return html`<span class="badge ${style}">${words}</span>`;
}

/** A chart's data goes into an attribute, so that no user's text ever appears inside a script. */
export function figure(title: string, chart: Chart): Markup {
  return html`<figure data-chart="${jsonOf(chart)}"><figcaption><b>${title}</b></figcaption></figure>\n`;
}

/** Stacks figures on one time axis, with the same events drawn across each. */
export function stacked(figures: HtmlContent[], overlay: Overlay): HtmlContent {
  return figures.some(Boolean) && html`<div class="stack" data-overlay="${jsonOf(overlay)}">${figures}</div>`;
}

export function sideBySide(figures: HtmlContent[]): HtmlContent {
  return figures.some(Boolean) && html`<div class="side">${figures}<p class="keys"></p></div>`;
}

export function moreInFile(total: number, shown: number, file: string): HtmlContent {
  return total > shown && html`<p class="note">${total - shown} more are in ${file}.</p>`;
}

function sourceOf(part: HtmlContent): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  return part === null || part === false
    ? ''
    : visible(String(part)).replace(/[&<>"']/g, (sign) => ENTITIES[sign] ?? '');
}

/** Characters that would vanish, or reorder what is around them, are spelled out. */
function visible(text: string): string {
  return text.replace(
    /(?![\n\t]|\r\n)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function jsonOf(data: Chart | Overlay): string {
  return JSON.stringify(data, (_, value: unknown) => {
    if (typeof value === 'string') return visible(value);
    return typeof value === 'number' && !Number.isInteger(value) ? roundToDigits(value, 8) : value;
  });
}
