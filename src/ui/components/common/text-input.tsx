import type { ReactElement } from 'react';
import { cellsOf, sliceCells } from '../../text/cells.js';
import { Styled } from './text.js';

/** A field that is being typed in. The end of a long text stays in sight. */
export function TextInput({ label, text, columns }: { label: string; text: string; columns: number }): ReactElement {
  const room = Math.max(0, columns - label.length - 3);
  return (
    <Styled>
      <Styled as="accent">{label}: </Styled>
      {sliceCells(text, Math.max(0, cellsOf(text) - room), room)}█
    </Styled>
  );
}
