export interface Notice {
  tone: 'pending' | 'done' | 'refused' | 'failed';
  text: string;
}

export const PASTE_IGNORED: Notice = { tone: 'refused', text: 'Pasted text is ignored.' };

export interface Choice<Change = unknown> {
  key: string;
  word: string;
  change?: Change;
}

/** A question on the screen, with its answers. Esc always dismisses it. */
export interface Prompt<Change = unknown> {
  text: string;
  choices: Choice<Change>[];
}

export function yesOrNo<Change>(text: string, change: Change): Prompt<Change> {
  return {
    text,
    choices: [
      { key: 'y', word: 'yes', change },
      { key: 'n', word: 'no' },
    ],
  };
}

/** Returns the answer that a key gives, if it gives one. */
export function answerTo<Change>({ choices }: Prompt<Change>, key: string): Choice<Change> | undefined {
  // Whoever has just held Shift for X may still be holding it for y.
  const answer = key === 'escape' ? 'n' : key.toLowerCase();
  return choices.find((choice) => choice.key === answer);
}
