import { typeIntoLog } from '../logs/actions.js';
import { type Hint, hintsOf, TYPING_HINTS } from '../state/binding.js';
import { answerTo } from '../state/prompt.js';
import { promptOf } from '../state/questions.js';
import type { Change, View } from '../state/view.js';
import { BINDINGS } from './bindings.js';
import { inLog } from './moves.js';

/**
 * Returns what a key does now. In the log's prompt every key is text. While a question is open, only its answers and
 * the ways to leave do anything.
 */
export function changeFor(view: View, key: string): Change {
  if (view.ui.log.prompt !== null) return inLog(view, (shown) => typeIntoLog(shown, key));
  const binding = BINDINGS.find(({ keys }) => keys.includes(key));
  const prompt = promptOf(view);
  if (prompt === null || binding?.group === 'Leave') return binding?.run?.(view, key) ?? {};
  const answer = answerTo(prompt, key);
  return answer ? { ...answer.change, ui: { question: null } } : {};
}

/** Returns the keys that the footer offers. */
export function hintsFor(view: View): Hint[] {
  if (view.ui.log.prompt !== null) return TYPING_HINTS;
  return hintsOf(BINDINGS, view).filter(({ right }) => right || view.snapshot !== null);
}
