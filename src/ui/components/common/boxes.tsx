import { Box, type BoxProps, Text } from 'ink';
import type { ReactElement, ReactNode } from 'react';
import { Styled } from './text.js';

type Props = BoxProps & { children?: ReactNode };

const LABEL_COLUMNS = 10;

/** Items two cells apart, on as many rows as they need. */
export function Flow(props: Props): ReactElement {
  return <Box flexWrap="wrap" columnGap={2} flexShrink={0} {...props} />;
}

/** Items two cells apart on one row. Those that do not fit wrap out of sight, so the most important go first. */
export function Row(props: Props): ReactElement {
  return <Flow height={1} overflow="hidden" {...props} />;
}

/** Items one above the other, each at its full height. */
export function Stack(props: Props): ReactElement {
  return <Box flexDirection="column" flexShrink={0} {...props} />;
}

/** A row with one part against each edge. The left one gives way. */
export function Spread({ right, children }: { right: ReactNode; children?: ReactNode }): ReactElement {
  return (
    <Box flexShrink={0} columnGap={1}>
      <Row flexGrow={1} flexBasis={0}>
        {children}
      </Row>
      <Box flexShrink={0} columnGap={2}>
        {right}
      </Box>
    </Box>
  );
}

/** A titled part of the details, after an empty row. */
export function Section(props: { title: string; note?: string; children: ReactNode }): ReactElement {
  return (
    <Stack marginTop={1}>
      <Styled>
        <Text bold>{props.title}</Text>
        <Text dimColor>{props.note && `  ${props.note}`}</Text>
      </Styled>
      {props.children}
    </Stack>
  );
}

/** A dim label, with content beside it that is `besideLabel(columns)` wide. */
export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactElement {
  return (
    <Box flexShrink={0}>
      <Box width={LABEL_COLUMNS} flexShrink={0}>
        <Styled as="dim">{label}</Styled>
      </Box>
      <Flow flexGrow={1} flexBasis={0}>
        {children}
      </Flow>
    </Box>
  );
}

export function besideLabel(columns: number): number {
  return columns - LABEL_COLUMNS;
}
