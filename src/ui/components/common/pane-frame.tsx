import { Box, type DOMElement, measureElement } from 'ink';
import { memo, type ReactElement, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { PaneBox, Scroll } from '../../state/pane.js';
import { cellsOf } from '../../text/cells.js';
import { clamp } from '../../text/numbers.js';
import { describeCut, type Shown } from '../../text/scroll.js';
import { Row, Stack } from './boxes.js';
import { present, Stat, type StatList, Stats, Styled } from './text.js';

/** A stroke and a space at each end of the border, and a stroke between two spaces in its middle. */
const STROKE_COLUMNS = 7;

interface PaneFrameProps {
  box: PaneBox;
  title: string;
  /** The notes on the right of the border, the most important first. Those that do not fit are left out. */
  notes?: StatList;
  /** The visible part of a list. If the list is cut, the border says so before any note. */
  shown?: Shown;
  /** Says why there is nothing to show, in place of children. */
  empty?: string;
  children?: ReactNode;
}

/** A top border that carries the title and notes, above content that is clipped to the pane's box. */
export function PaneFrame({ box, title, notes, shown, empty, children }: PaneFrameProps): ReactElement {
  return (
    <Stack width={box.columns}>
      <Border
        box={box}
        title={box.number === undefined ? title : `${box.number} ${title}`}
        notes={notes}
        shown={shown}
      />
      {box.rows > 0 && (
        <Stack height={Number.isFinite(box.rows) ? box.rows : undefined} overflow="hidden">
          <Stack>{empty ? <Styled as="dim">{empty}</Styled> : children}</Stack>
        </Stack>
      )}
    </Stack>
  );
}

/** A pane whose content may be taller than its box. The content must not clip, since Ink's clips do not nest. */
export function ScrollPane({ scroll, children, ...frame }: PaneFrameProps & { scroll: Scroll }): ReactElement {
  const content = useRef<DOMElement>(null);
  const [total, setTotal] = useState(0);
  const { rows } = frame.box;
  const { onMeasure } = scroll;
  useLayoutEffect(() => setTotal(content.current ? measureElement(content.current).height : 0));
  useEffect(() => onMeasure?.(total), [onMeasure, total]);
  const first = clamp(scroll.top, 0, total - rows);
  return (
    <PaneFrame {...frame} shown={{ first, count: rows, total }}>
      <Box ref={content} flexDirection="column" flexShrink={0} marginTop={-first}>
        {children}
      </Box>
    </PaneFrame>
  );
}

function Border({ box, title, notes = [], shown }: Omit<PaneFrameProps, 'children'>): ReactElement {
  const { columns, focused } = box;
  const cuts = shown ? describeCut(shown) : [];
  const room = columns - cellsOf(title) - STROKE_COLUMNS;
  const [note] = present(notes);
  const noteColumns = note ? cellsOf(`  ${note.label ?? ''}${note.value}${note.unit ?? ''}`) : 0;
  // The wording of the cut leaves room for the first note, if any wording can.
  const cut =
    cuts.find(({ length }) => length <= room - noteColumns) ?? cuts.find(({ length }) => length <= room) ?? cuts.at(-1);
  if (cut && columns <= STROKE_COLUMNS + cut.length) return <Styled as="dim">{cut}</Styled>;
  const [first, ...others] = present(cut ? [{ value: cut }, ...notes] : room > 3 ? notes : []);
  const titleColumns = clamp(columns - (cut ? STROKE_COLUMNS + cut.length : 4), 0, cellsOf(title));
  return (
    <Box height={1} flexShrink={0} columnGap={1} overflow="hidden">
      <Stroke focused={focused} />
      <Box width={titleColumns} flexShrink={0}>
        <Styled as={focused ? 'accent' : 'bold'}>{title}</Styled>
      </Box>
      <Row flexGrow={1} flexBasis={0}>
        <Box flexGrow={1} columnGap={1}>
          <Stroke focused={focused} grow />
          {first && <Stat {...first} />}
        </Box>
        <Stats of={others} />
      </Row>
      {first && <Stroke focused={focused} />}
    </Box>
  );
}

/** The heavier stroke shows the focus where there is no colour. */
const Stroke = memo(function Stroke({ focused, grow }: { focused: boolean; grow?: boolean }): ReactElement {
  return (
    <Box
      // Ink forgets which sides are hidden when the style of a mounted border changes.
      key={String(focused)}
      width={1}
      height={1}
      flexGrow={grow ? 1 : 0}
      flexShrink={0}
      borderStyle={focused ? 'bold' : 'single'}
      borderColor={focused ? 'cyan' : undefined}
      borderDimColor={!focused}
      borderBottom={false}
      borderLeft={false}
      borderRight={false}
    />
  );
});
