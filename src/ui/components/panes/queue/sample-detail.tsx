import type { ReactElement } from 'react';
import type { AttemptDetail, SampleDetail as Details, SampleRow } from '../../../../engine/protocol/inspect.js';
import { formatInteger, formatLatency, formatMemory, pluralize } from '../../../../engine/util/format.js';
import { capitalized } from '../../../../engine/util/text.js';
import type { Detail, DetailProps } from '../../../state/pane.js';
import { sampleAnswer, sampleQueries, selectedSample } from '../../../state/sample-list.js';
import { sampleNoun } from '../../../state/view.js';
import { wrapText } from '../../../text/wrap.js';
import { Awaiting } from '../../common/awaiting.js';
import { Flow, Section } from '../../common/boxes.js';
import { PaneFrame, ScrollPane } from '../../common/pane-frame.js';
import { fact, metricStats } from '../../common/stats.js';
import { Paragraph, type StatList, Stats, Styled } from '../../common/text.js';
import { STATUSES } from './sample-table.js';
import { Timeline } from './timeline.js';

const LONG_INPUT_ROWS = 18;

export const sampleDetail: Detail = { Component: SampleDetail, queries: sampleQueries };

function SampleDetail({ view, box, scroll }: DetailProps): ReactElement {
  const row = selectedSample(view);
  const noun = sampleNoun(view);
  if (row === undefined) return <PaneFrame box={box} title={capitalized(noun)} empty={`No ${noun} is selected.`} />;
  const answered = sampleAnswer(view);
  const details = answered?.answer;
  const last = details?.attempts.at(-1);
  // The store lags the list by a moment, and the list may be frozen.
  const { text, style } = STATUSES[last && last.attempt >= row.attempt ? last.status : row.status];
  return (
    <ScrollPane box={box} title={`${capitalized(noun)} ${row.id}`} notes={[{ as: style, value: text }]} scroll={scroll}>
      {details === undefined && <Awaiting subject={`the ${noun}`} failure={answered?.failure} columns={box.columns} />}
      {details === null && <Styled as="dim">Its details have not been saved yet.</Styled>}
      {details && <Sections row={row} details={details} columns={box.columns} />}
    </ScrollPane>
  );
}

function Sections({ row, details, columns }: { row: SampleRow; details: Details; columns: number }): ReactElement {
  const last = details.attempts.at(-1);
  const texts = [
    <TextSection key="input" title="Input" text={details.input} tokens={last?.input_tokens} columns={columns} />,
    <TextSection key="output" title="Output" text={details.output} tokens={last?.output_tokens} columns={columns} />,
  ];
  // A long prompt would bury the reply.
  const outputFirst = details.output && wrapText(details.input, columns).length > LONG_INPUT_ROWS;
  return (
    <>
      <Flow>
        <Stats of={factsOf(row, details, last)} />
      </Flow>
      {last?.error && (
        <Section title="Error">
          <Paragraph as="bad" columns={columns}>{`${last.error.kind}: ${last.error.message}`}</Paragraph>
        </Section>
      )}
      {last && <Timeline earlier={details.attempts.slice(0, -1)} last={last} columns={columns} />}
      {outputFirst ? texts.toReversed() : texts}
    </>
  );
}

export function TextSection(props: {
  title: string;
  text: string | null;
  tokens?: number | null;
  columns: number;
}): ReactElement {
  const { title, text, tokens = null, columns } = props;
  return (
    <Section title={title} note={tokens === null ? '' : `${formatInteger(tokens)} tokens`}>
      {text ? (
        <Paragraph columns={columns}>{text}</Paragraph>
      ) : (
        <Styled as="dim">{text === null ? 'None until it has ended.' : 'Empty.'}</Styled>
      )}
    </Section>
  );
}

function factsOf(row: SampleRow, details: Details, last: AttemptDetail | undefined): StatList {
  if (last === undefined) return [fact('dataset row', details.row)];
  const inFlight = row.status === 'in-flight' && last.status === 'in-flight';
  return [
    fact('worker', last.worker),
    fact('node', last.host),
    fact('dataset row', details.row),
    fact('attempt', last.attempt),
    fact('exit code', last.exit_code),
    fact('peak GPU memory', last.peak_gpu_memory_mb === null ? null : formatMemory(last.peak_gpu_memory_mb)),
    last.disturbed && { as: 'warning', value: 'disturbed by a pause' },
    ...metricStats(details.metrics),
    fact('log', last.log),
    inFlight && { value: `${formatLatency(row.duration_ms)} old` },
    inFlight && row.tokens ? { value: `${pluralize(row.tokens, 'chunk')} so far` } : null,
  ];
}
