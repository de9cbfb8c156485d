import { isDeepStrictEqual } from 'node:util';
import { Box, Text } from 'ink';
import { memo, type ReactElement } from 'react';
import type { Hint } from '../../state/binding.js';
import { nameArrows } from '../../text/ascii.js';
import { cellsOf } from '../../text/cells.js';
import { fittingColumns } from '../../text/columns.js';
import { Spread } from './boxes.js';
import { Styled } from './text.js';

interface FooterProps {
  hints: Hint[];
  columns: number;
  ascii: boolean;
}

/** The last row, with as many of the hints as fit. */
export const Footer = memo(function Footer({ hints, columns, ascii }: FooterProps): ReactElement {
  const sized = hints.map((hint) => {
    const keys = nameArrows(hint.keys, ascii);
    return { ...hint, keys, width: cellsOf(`${keys} ${hint.word}`) };
  });
  const shown = fittingColumns(sized, columns, 2);
  const draw = ({ keys, word }: Hint): ReactElement => <KeyHint key={keys} keys={keys} word={word} />;
  return (
    <Box flexDirection="column" height={1} overflow="hidden" flexShrink={0}>
      <Spread
        right={shown
          .filter(({ right }) => right)
          .reverse()
          .map(draw)}
      >
        {shown.filter(({ right }) => !right).map(draw)}
      </Spread>
    </Box>
  );
}, isDeepStrictEqual);

export function KeyHint({ keys, word }: Pick<Hint, 'keys' | 'word'>): ReactElement {
  return (
    <Styled>
      <Text bold>{keys}</Text>
      <Text dimColor> {word}</Text>
    </Styled>
  );
}
