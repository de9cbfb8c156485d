import { Text } from 'ink';
import { memo, type ReactElement, type ReactNode } from 'react';
import type { Row } from '../../../../engine/logs/page.js';
import { type RowOptions, type RowPiece, visibleParts } from '../../../logs/rows.js';
import { patternOf } from '../../../text/typing.js';

interface LogRowProps extends Omit<RowOptions, 'highlight'> {
  row: Row;
  /** The text to highlight, or ''. */
  sought: string;
}

/** One line of a log in its own colours. An empty line still takes its row. */
export const LogRow = memo(function LogRow({ row, sought, ...options }: LogRowProps): ReactElement {
  const parts = visibleParts(row, { ...options, highlight: sought === '' ? null : patternOf(sought, 'g') });
  return (
    <Text wrap="truncate" dimColor={row.stream === 'benchtop'}>
      {parts.length > 0 ? parts.map(drawPart) : ' '}
    </Text>
  );
});

function drawPart({ text, sgr, matched }: RowPiece, index: number): ReactNode {
  if (matched)
    return (
      <Text key={index} inverse>
        {text}
      </Text>
    );
  // Ink passes colour codes through. The log reader has kept only the harmless ones.
  return sgr === '' ? text : `\x1b[${sgr}m${text}\x1b[0m`;
}
