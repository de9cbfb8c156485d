import { Box } from 'ink';
import type { ReactElement } from 'react';
import { type KeyHelp, labelOf } from '../../state/binding.js';
import type { PaneBox, Scroll } from '../../state/pane.js';
import { nameArrows } from '../../text/ascii.js';
import { clamp } from '../../text/numbers.js';
import { Stack } from './boxes.js';
import { ScrollPane } from './pane-frame.js';
import { Paragraph, Styled } from './text.js';

const [MIN_COLUMNS, MAX_COLUMNS, GAP] = [39, 66, 2];

interface HelpProps {
  bindings: readonly KeyHelp[];
  box: PaneBox;
  scroll: Scroll;
  ascii: boolean;
}

/** Every key by group, in as many columns as fit. */
export function Help({ bindings, box, scroll, ascii }: HelpProps): ReactElement {
  const across = clamp(Math.floor((box.columns + GAP) / (MIN_COLUMNS + GAP)), 1, box.columns >= 180 ? 3 : 2);
  const columns = Math.min(MAX_COLUMNS, Math.floor((box.columns + GAP) / across) - GAP);
  const groups = [...new Set(bindings.map(({ group }) => group))].map((name) => {
    const entries = bindings.filter(({ group }) => group === name);
    const middle = bindings.findIndex(({ group }) => group === name) + entries.length / 2;
    return { name, entries, stack: Math.floor((middle / bindings.length) * across) };
  });
  return (
    <ScrollPane box={box} title="Keys" scroll={scroll}>
      <Box columnGap={GAP}>
        {Array.from({ length: across }, (_, index) => (
          <Stack key={index} width={columns} rowGap={1}>
            {groups
              .filter(({ stack }) => stack === index)
              .map(({ name, entries }) => (
                <Group key={name} name={name} entries={entries} columns={columns} ascii={ascii} />
              ))}
          </Stack>
        ))}
      </Box>
    </ScrollPane>
  );
}

function Group(props: { name: string; entries: KeyHelp[]; columns: number; ascii: boolean }): ReactElement {
  const labelled = props.entries.map((entry) => ({ ...entry, label: nameArrows(labelOf(entry), props.ascii) }));
  const indent = Math.max(...labelled.map(({ label }) => label.length)) + GAP;
  return (
    <Stack>
      <Styled as="bold">{props.name}</Styled>
      {labelled.map(({ label, help }) => (
        <Box key={label}>
          <Box width={indent} flexShrink={0}>
            <Styled as="accent">{label}</Styled>
          </Box>
          <Paragraph columns={props.columns - indent}>{help}</Paragraph>
        </Box>
      ))}
    </Stack>
  );
}
