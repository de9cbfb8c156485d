import { type Hint, hintsOf, TYPING_HINTS } from '../../state/binding.js';
import { answerTo } from '../../state/prompt.js';
import type { TopChange, TopView } from '../../state/top.js';
import { editText } from '../../text/typing.js';
import { TOP_BINDINGS } from './bindings.js';
import { applyFilter } from './moves.js';

/** Returns what a key does now. While a question is open, only its answers and the ways to leave do anything. */
export function topChangeFor(view: TopView, key: string): TopChange {
  const { typing, filter, question } = view.ui;
  if (typing && (key === 'escape' || key === 'ctrl-c')) return { ui: { typing: false, filter: '' } };
  if (typing) return key === 'enter' ? applyFilter(view) : { ui: { filter: editText(filter, key) } };
  const binding = TOP_BINDINGS.find(({ keys }) => keys.includes(key));
  if (question === null || binding?.group === 'Leave') return binding?.run?.(view, key) ?? {};
  const answer = answerTo(question, key);
  return answer ? { ...answer.change, ui: { question: null } } : {};
}

export function topHintsFor(view: TopView): Hint[] {
  return view.ui.typing ? TYPING_HINTS : hintsOf(TOP_BINDINGS, view);
}
