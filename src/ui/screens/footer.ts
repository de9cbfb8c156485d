import type { Hint } from '../keys/binding.js';
import { BINDINGS } from '../keys/bindings.js';
import { choicesOf } from '../keys/questions.js';
import type { View } from '../state/view.js';
import { nameArrows } from '../text/ascii.js';
import { dim, type Line, spread, styled, widthOf } from '../widgets/line.js';
import { flow } from '../widgets/text.js';
import type { Layout } from './layout.js';

const TYPING = [
  { keys: 'enter', word: 'done' },
  { keys: 'esc', word: 'back' },
];

/** The last row: the answers to a question, or as many of the keys that apply as fit. */
export function keyRow(view: View, layout: Layout): Line {
  const { question, log } = view.ui;
  if (question !== null) return answerRows(view).at(-1) ?? [];
  if (log.prompt !== null) return keyList(TYPING);
  const apt = BINDINGS.flatMap((binding) => binding.hint?.(view, layout) || [])
    .filter(({ rank }) => rank === 0 || view.snapshot !== null)
    .map((hint) => ({ ...hint, keys: nameArrows(hint.keys, view.ascii) }));
  const cramped = widthOf(keyList(apt.filter(({ rank }) => rank < 1))) > view.size.columns;
  const all = cramped ? apt.filter(({ keys, rank }) => rank < 1 && keys !== 'q') : apt;
  const upTo = (rank: number): Hint[] => all.filter((hint) => hint.rank <= rank);
  const ranks = [...new Set(all.map(({ rank }) => rank))].sort((a, b) => b - a);
  const shown = upTo(ranks.find((rank) => widthOf(keyList(upTo(rank))) <= view.size.columns) ?? 0);
  const right = keyList(shown.filter(({ rank }) => rank === 0).reverse());
  return spread(keyList(shown.filter(({ rank }) => rank > 0)), right, view.size.columns);
}

/** Every answer to the open question, on as many rows as they need. */
export function answerRows(view: View): Line[] {
  const { question } = view.ui;
  const choices = question === null ? [] : choicesOf(question, view).choices;
  return flow(
    choices.map(({ key, word }) => keyList([{ keys: key, word }])),
    view.size.columns,
  );
}

function keyList(entries: Pick<Hint, 'keys' | 'word'>[]): Line {
  return entries.flatMap(({ keys, word }, index) => [index > 0 ? '  ' : '', styled('bold', keys), dim(` ${word}`)]);
}
