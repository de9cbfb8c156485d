import { Box } from 'ink';
import type { ReactElement } from 'react';
import { CAPABILITIES } from '../../../../engine/protocol/capabilities.js';
import { hasEnded, type Percentiles } from '../../../../engine/protocol/snapshot.js';
import { formatCompact, formatFixed, formatLatency, formatShare } from '../../../../engine/util/format.js';
import { hasCurve, scopeOf } from '../../../state/stages.js';
import { sloTimings, TIMINGS, type Timing, timingName } from '../../../state/timings.js';
import type { LoadedView } from '../../../state/view.js';
import { isNarrow, type Size } from '../../../text/size.js';
import { throughputOf } from '../../../text/throughput.js';
import { Row, Stack } from '../../common/boxes.js';
import { Sparkline } from '../../common/sparkline.js';
import { type Column, Table } from '../../common/table.js';
import { Stat, type StatList, Stats, Styled } from '../../common/text.js';

export const FIGURES_COLUMNS = 27;
const HISTORY_S = 60;
/** The width of "latency p50 41.2 ms  p99 41.2 ms", with the gap after it. */
const SUMMARY_COLUMNS = 34;

/** The timings and rates as a table, each beside its last minute. With too few rows for that, they are a summary. */
export function Figures({ view, columns, rows }: Size & { view: LoadedView }): ReactElement {
  if (rows < figureRows(view)) return <Summary view={view} columns={columns} rows={rows} />;
  const { live, state } = view.snapshot;
  const timings = timingsOf(view);
  const percentile = (which: keyof Percentiles): Column<Timing> => ({
    title: which,
    width: which === 'p50' ? 7 : 8,
    align: 'right',
    text: (key) => formatLatency(percentilesOf(view, key)[which]),
  });
  const name: Column<Timing> = {
    title: scopeOf(view),
    width: 10,
    text: (key) => timingName(view.snapshot, key),
    style: () => 'dim',
  };
  const historyS = hasEnded(state) ? 0 : Math.min(HISTORY_S, columns - FIGURES_COLUMNS - 3);
  const rate = live.output_tokens_per_s === null ? 'samples_per_s' : 'output_tokens_per_s';
  const series = [...timings, ...(hasRates(view) ? ([rate] as const) : [])];
  return (
    <Box width={columns} flexShrink={0}>
      <Stack width={Math.min(columns, FIGURES_COLUMNS)}>
        <Table
          columns={[name, percentile('p50'), percentile('p99')]}
          items={timings}
          width={FIGURES_COLUMNS}
          gap={1}
          heading
        />
        {hasRates(view) && (
          <Row>
            <Stats of={rateStats(view)} />
          </Row>
        )}
        <InputRates view={view} />
        <CacheHits view={view} />
      </Stack>
      {historyS >= 9 && (
        <Stack
          marginLeft={1}
          paddingLeft={1}
          borderStyle="single"
          borderDimColor
          borderTop={false}
          borderRight={false}
          borderBottom={false}
        >
          <Styled as="dim">last {historyS} s</Styled>
          {series.map((key) => (
            <Sparkline
              key={key}
              values={key === 'itl_ms' ? [] : live.history.map((point) => point[key])}
              width={historyS}
              as="accent"
            />
          ))}
        </Stack>
      )}
    </Box>
  );
}

/** What the SLO bounds comes first, so that it is never left out. */
function Summary({ view, columns, rows }: Size & { view: LoadedView }): ReactElement {
  const bounded = sloTimings(view.snapshot);
  const timing = (key: Timing): ReactElement => {
    const { p50, p99 } = percentilesOf(view, key);
    return (
      <Styled key={key}>
        <Stat label={`${timingName(view.snapshot, key)} p50 `} value={formatLatency(p50)} />
        <Stat label="  p99 " value={formatLatency(p99)} />
      </Styled>
    );
  };
  return (
    <Row width={columns} height={rows}>
      {bounded.map(timing)}
      {hasRates(view) && <Stats of={rateStats(view)} />}
      {timingsOf(view)
        .filter((key) => !bounded.includes(key))
        .map(timing)}
      <InputRates view={view} />
      <CacheHits view={view} />
      {scopeOf(view) !== '' && <Styled as="dim">({scopeOf(view)})</Styled>}
    </Row>
  );
}

/** Unlike the rate of requests, these rates of embeddings and rerank are means of the current stage or an ended session. */
function InputRates({ view: { snapshot, report } }: { view: LoadedView }): ReactElement | null {
  if (snapshot.generates !== false) return null;
  const { inputs_per_s: inputs = null, input_tokens_per_s: tokens = null } =
    report?.throughput ?? snapshot.stages.at(-1) ?? {};
  const formatInputs = (inputs ?? 0) < 100 ? formatFixed : formatCompact;
  return (
    <>
      <Stat label="mean " value={formatInputs(inputs).padStart(5)} unit=" inputs/s" />
      <Stat label="mean " value={formatCompact(tokens).padStart(5)} unit=" tok/s" />
    </>
  );
}

function CacheHits({ view }: { view: LoadedView }): ReactElement | null {
  const rate = cacheHitRate(view);
  return rate === null ? null : <Stat label="prefix cache hits " value={formatShare(rate).padStart(5)} />;
}

/** Like the percentiles, the rate covers the current stage, or all of an ended session. */
function cacheHitRate({ snapshot, report }: LoadedView): number | null {
  return (report?.tokens ?? snapshot.stages.at(-1))?.cache_hit_rate ?? null;
}

function figureCount(view: LoadedView): number {
  return (
    timingsOf(view).length +
    Number(hasRates(view)) +
    (view.snapshot.generates === false ? 2 : 0) +
    Number(cacheHitRate(view) !== null)
  );
}

export function figureRows(view: LoadedView): number {
  return 1 + figureCount(view);
}

/** Returns the rows that the summary needs for every timing that the SLO bounds. */
export function summaryRows({ snapshot }: LoadedView, columns: number): number {
  return rowsFor(sloTimings(snapshot).length, columns);
}

/** Returns how many of the offered rows the table, or else the whole summary, fills. */
export function filledRows(view: LoadedView, { columns, rows }: Size): number {
  if (rows >= figureRows(view)) return figureRows(view);
  return Math.min(rows, rowsFor(figureCount(view) + Number(hasCurve(view)), columns));
}

function rowsFor(items: number, columns: number): number {
  const across = Math.max(1, Math.floor((columns + 2) / SUMMARY_COLUMNS));
  return Math.max(1, Math.ceil(items / across));
}

/** Rates cover the last ten seconds. For an ended session, and for jobs, they cover the whole session. */
export function rateStats({ snapshot, report }: LoadedView): StatList {
  const { value, unit } = throughputOf(snapshot, report);
  const tokens = (hasEnded(snapshot.state) ? report?.throughput : snapshot.live)?.output_tokens_per_s ?? null;
  const [rate, tokenRate] = [formatFixed(value).padStart(4), formatCompact(tokens).padStart(5)];
  // The column is too narrow for "requests/s" beside the token rate.
  const noun = CAPABILITIES[snapshot.target].processPerSample ? ' jobs' : ' req';
  const brief = tokens !== null && rate.length + tokenRate.length > 12;
  return [
    { value: rate, unit: `${brief ? '' : noun}/${unit}` },
    tokens !== null && { value: tokenRate, unit: ' tok/s' },
  ];
}

function percentilesOf({ snapshot, report }: LoadedView, timing: Timing): Percentiles {
  return (report ?? snapshot.live)[timing] ?? { p50: null, p99: null };
}

/** In a side pane the header has the rates. */
function hasRates({ size, options }: LoadedView): boolean {
  return !isNarrow(size) || options.pane !== null;
}

function timingsOf(view: LoadedView): Timing[] {
  const { takesPrompts } = CAPABILITIES[view.snapshot.target];
  const isKnown = (key: Timing): boolean => percentilesOf(view, key).p50 !== null;
  const streams = isKnown('ttft_ms') || ((view.snapshot.generates ?? takesPrompts) && !isKnown('latency_ms'));
  const shown = ['latency_ms', ...(streams ? ['ttft_ms', 'tpot_ms'] : []), ...sloTimings(view.snapshot)];
  return TIMINGS.filter((key) => shown.includes(key));
}
