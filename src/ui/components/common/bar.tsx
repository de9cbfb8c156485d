import { Text } from 'ink';
import { memo, type ReactElement } from 'react';
import { clamp } from '../../text/numbers.js';
import type { Style } from '../../text/style.js';
import { Styled } from './text.js';

interface BarProps {
  /** From 0 to 1, as is `peak`. An unknown value draws no track, so that it cannot pass for zero. */
  value: number | null;
  peak?: number | null;
  width: number;
  as: Style;
}

/** Its squares leave a gap above and below, so that bars on neighbouring rows stay apart. */
export const Bar = memo(function Bar({ value, peak = null, width, as }: BarProps): ReactElement | null {
  if (width < 1) return null;
  if (value === null) return <Text>{' '.repeat(width)}</Text>;
  const filled = Math.round(clamp(value, 0, 1) * width);
  const track = '·'.repeat(width - filled);
  const mark = peak === null ? -1 : Math.min(Math.round(peak * width), width) - 1 - filled;
  return (
    <Styled>
      <Styled as={as}>{'■'.repeat(filled)}</Styled>
      <Text dimColor>{mark < 0 ? track : track.slice(0, mark)}</Text>
      {mark >= 0 && '╎'}
      {mark >= 0 && <Text dimColor>{track.slice(mark + 1)}</Text>}
    </Styled>
  );
});
