import { Box, Text } from 'ink';
import type { ReactElement } from 'react';
import { comparePlaces, type Row } from '../../../../engine/logs/page.js';
import { LOG_END } from '../../../../engine/logs/reader.js';
import { formatPercent } from '../../../../engine/util/format.js';
import { type LogView, logEnd, logTop, panLog, scrollLog } from '../../../logs/actions.js';
import { gutterWidth, labelsOf } from '../../../logs/rows.js';
import { anchorOf, firstShown, matchOf, searchResult } from '../../../logs/state.js';
import { logChange, logView } from '../../../state/log.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { printable } from '../../../text/cells.js';
import { isNarrow } from '../../../text/size.js';
import { Stack } from '../../common/boxes.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { Paragraph, type StatList } from '../../common/text.js';
import { TextInput } from '../../common/text-input.js';
import { LogRow } from './log-row.js';

const STDERR_MARK = '┃';
/** The mark of the search's current match differs from the cursor, since no key acts on it. */
const MATCH_MARK = '*';
const QUOTED_LENGTH = 20;

export const logPane: Pane = {
  Component: LogPane,
  height: ({ ui, size }) => ({
    min: isNarrow(size) ? 2 : 1,
    preferred: ui.focus === 'log' ? Math.floor(size.rows / 2) : 2,
    max: Infinity,
    optional: isNarrow(size) && ui.focus !== 'log',
  }),

  move(view, size, step) {
    const log = logView(view, size);
    return logChange(Number.isFinite(step) ? scrollLog(log, step) : step < 0 ? logTop(log) : logEnd(log));
  },

  sideways: (view, size, direction) => logChange(panLog(logView(view, size), direction)),
};

function LogPane({ view, box }: PaneProps): ReactElement {
  const log = logView(view, box);
  const { state, data } = log;
  const rows = Math.max(0, box.rows - (state.prompt ? 1 : 0));
  const first = firstShown(state, data, rows);
  const shown = data.rows.slice(first, first + rows);
  const match = matchOf(state, data);
  const isCurrent = (row: Row): boolean => match !== null && comparePlaces(row, match) === 0;
  const markOf = (row: Row): string => (isCurrent(row) ? MATCH_MARK : row.stream === 'stderr' ? STDERR_MARK : ' ');
  const labels = labelsOf(shown, data);
  const columns = Math.max(0, box.columns - gutterWidth(data));
  const legend =
    shown.some(({ stream }) => stream === 'stderr') && ({ as: 'dim', value: `${STDERR_MARK}stderr` } as const);
  return (
    <PaneFrame
      box={box}
      title={data.scope === '' ? 'Log' : `Log: ${data.scope}`}
      notes={[...notesOf(log, first), legend]}
    >
      <Box height={rows} alignItems="flex-start">
        {shown.length === 0 && rows > 0 && (
          <Paragraph as="dim" columns={box.columns}>
            {whyEmpty(log)}
          </Paragraph>
        )}
        <Stack>
          <Text dimColor>{shown.map((row, index) => labels[index] + markOf(row)).join('\n')}</Text>
        </Stack>
        <Stack width={shown.length > 0 ? columns : 0}>
          {shown.map((row, index) => (
            <LogRow
              key={index}
              row={row}
              column={state.column}
              columns={columns}
              sought={state.prompt?.text || state.search}
              current={isCurrent(row)}
            />
          ))}
        </Stack>
      </Box>
      {state.prompt && <TextInput label={state.prompt.kind} text={state.prompt.text} columns={box.columns} />}
    </PaneFrame>
  );
}

function notesOf({ state, data }: LogView, first: number): StatList {
  const result = searchResult(state, data);
  const sought = quoted(state.search);
  const following = anchorOf(state, data) === LOG_END;
  const hasRows = data.rows.length > 0;
  return [
    result?.state === 'searching' && { as: 'accent', value: `searching ${formatPercent(100 * result.share)}` },
    result?.state === 'none' && { as: 'warning', value: `no match for ${sought}` },
    result?.state === 'found' && { as: 'accent', value: `found ${sought}${result.wrapped ? ', wrapped' : ''}` },
    state.filter !== '' && { as: 'accent', value: `only ${quoted(state.filter)}` },
    data.reading !== null && { as: 'dim', value: `reading ${formatPercent(100 * data.reading)}` },
    hasRows && following && { as: 'dim', value: data.ended ? 'end' : 'following' },
    hasRows && !following && { as: 'accent', value: first === 0 && data.atStart ? 'at the start' : 'scrolled back' },
    hasRows && state.column > 0 && { as: 'dim', value: `from column ${state.column + 1}` },
  ];
}

function whyEmpty({ state, data }: LogView): string {
  if (data.problem !== null) return data.problem;
  if (!data.loaded || data.reading !== null) return '';
  if (state.filter !== '') return `No line contains ${quoted(state.filter)}.`;
  if (state.merged) return data.ended ? 'No worker printed anything.' : 'No worker has printed anything yet.';
  return data.ended ? `${data.scope} printed nothing.` : `${data.scope} has printed nothing yet.`;
}

function quoted(text: string): string {
  return `"${printable(text, QUOTED_LENGTH)}"`;
}
