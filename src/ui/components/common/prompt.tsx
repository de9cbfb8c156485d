import type { ReactElement } from 'react';
import type { Choice, Notice, Prompt } from '../../state/prompt.js';
import { nameArrows } from '../../text/ascii.js';
import { wrapWords } from '../../text/cells.js';
import type { Phrase, Style } from '../../text/style.js';
import { wrapText } from '../../text/wrap.js';
import { Flow, Stack } from './boxes.js';
import { KeyHint } from './keys.js';
import { Styled } from './text.js';

const TONES: Record<Notice['tone'], Style> = { pending: 'accent', done: 'bold', refused: 'warning', failed: 'bad' };
const MAX_NOTICE_ROWS = 3;

interface StatusProps {
  notices: Notice[];
  prompt: Prompt | null;
  columns: number;
  ascii: boolean;
}

/** The rows at the bottom of a screen: notices, and then the open question with its answers or else the footer. */
export function StatusArea({
  rows,
  footer,
  ...status
}: StatusProps & { rows: number; footer: ReactElement }): ReactElement {
  return (
    <Stack height={rows} justifyContent="flex-end" overflow="hidden">
      {sentenceRows(status).map(({ text, style }, row) => (
        <Stack key={row}>
          <Styled as={style}>{text}</Styled>
        </Stack>
      ))}
      {status.prompt === null ? (
        footer
      ) : (
        <Flow>
          {status.prompt.choices.map(({ key, word }) => (
            <KeyHint key={key} keys={key} word={word} />
          ))}
        </Flow>
      )}
    </Stack>
  );
}

export function statusRows(status: StatusProps): number {
  return sentenceRows(status).length + (status.prompt ? answerRows(status.prompt.choices, status.columns) : 1);
}

function sentenceRows({ notices, prompt, columns, ascii }: StatusProps): Phrase[] {
  const told = notices.flatMap(({ tone, text }) =>
    wrapText(nameArrows(text.replaceAll('\n', ' '), ascii && tone === 'refused'), columns)
      .slice(0, MAX_NOTICE_ROWS)
      .map((row) => ({ text: row, style: TONES[tone] })),
  );
  const asked = prompt ? wrapText(prompt.text, columns).map((text): Phrase => ({ text, style: 'warning' })) : [];
  return [...told, ...asked];
}

/** Counts the rows that the answers need. The underscores keep an answer from wrapping in its middle. */
function answerRows(choices: Choice[], columns: number): number {
  return wrapWords(choices.map(({ key, word }) => `${key}_${word}_`).join(' '), columns + 1).length;
}
