import type { ReactElement } from 'react';
import type { AttemptDetail } from '../../../../engine/protocol/inspect.js';
import { formatLatency, pluralize } from '../../../../engine/util/format.js';
import { printable } from '../../../text/cells.js';
import { clamp } from '../../../text/numbers.js';
import { Section } from '../../common/boxes.js';
import { type Column, Table } from '../../common/table.js';
import { Paragraph, Styled } from '../../common/text.js';
import { STATUSES } from './sample-table.js';

interface Phase {
  name: string;
  fromMs: number;
  toMs: number;
}

/** The earlier attempts in a row each, and then the phases of the last as bars on one scale. */
export function Timeline({
  earlier,
  last,
  columns,
}: {
  earlier: AttemptDetail[];
  last: AttemptDetail;
  columns: number;
}): ReactElement {
  const { ended_ms, chunks, longest_gap_ms } = last;
  const gap = longest_gap_ms === null ? '' : `, longest gap ${formatLatency(longest_gap_ms)}`;
  return (
    <Section title="Timeline" note={timeOfDay(last.planned_at)}>
      {earlier.map(({ attempt, worker, status, error, planned_at }) => (
        <Styled key={attempt}>
          <Styled as="dim">{`attempt ${attempt} at ${timeOfDay(planned_at)} on ${worker} `}</Styled>
          <Styled as={STATUSES[status].style}>{STATUSES[status].text}</Styled>
          {error && ` ${printable(`${error.kind}: ${error.message}`)}`}
        </Styled>
      ))}
      {ended_ms === null ? (
        <Styled as="dim">Its times are known once it has ended.</Styled>
      ) : (
        <Table columns={phaseColumns(ended_ms)} items={phasesOf(last)} width={columns} />
      )}
      {ended_ms !== null && chunks > 0 && (
        <Paragraph as="dim" columns={columns}>
          {pluralize(chunks, 'chunk') + gap}
        </Paragraph>
      )}
    </Section>
  );
}

function phasesOf({ sent_ms, first_chunk_ms, last_chunk_ms, ended_ms }: AttemptDetail): Phase[] {
  const phases: [string, number | null, number | null][] = [
    ['until sent', 0, sent_ms],
    ['first chunk', sent_ms, first_chunk_ms],
    ['streaming', first_chunk_ms, last_chunk_ms],
    [sent_ms === null ? 'never sent' : 'sent to end', sent_ms ?? 0, ended_ms],
  ];
  return phases.flatMap(([name, fromMs, toMs]) => (fromMs === null || toMs === null ? [] : { name, fromMs, toMs }));
}

function phaseColumns(endedMs: number): Column<Phase>[] {
  const draw = ({ fromMs, toMs }: Phase, width: number): ReactElement => {
    const cell = (atMs: number): number => clamp(Math.round((atMs / (endedMs || 1)) * width), 0, width);
    const start = Math.min(cell(fromMs), width - 1);
    const stroke = '━'.repeat(Math.max(0, cell(toMs) - start)) || '╸';
    return <Styled as="accent">{' '.repeat(start) + stroke}</Styled>;
  };
  return [
    { title: 'phase', width: 11, text: ({ name }) => name, style: () => 'dim' },
    { title: 'time', width: 7, align: 'right', text: ({ fromMs, toMs }) => formatLatency(toMs - fromMs) },
    { title: 'bar', width: 4, maxWidth: 60, rank: 1, draw },
  ];
}

export function timeOfDay(atMs: number): string {
  return new Date(atMs).toTimeString().slice(0, 8);
}
