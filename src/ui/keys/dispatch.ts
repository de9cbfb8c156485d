import { typeIntoLog } from '../logs/actions.js';
import type { Layout } from '../screens/layout.js';
import type { StateChange } from '../state/store.js';
import type { View } from '../state/view.js';
import { BINDINGS } from './bindings.js';
import { inLog } from './moves.js';
import { choicesOf } from './questions.js';

/**
 * What a key means now. In the log's prompt every key is text. While a question is open, only its answers and the
 * ways to leave mean anything.
 */
export function dispatch(view: View, key: string, layout: Layout): StateChange {
  const { question, log } = view.ui;
  if (log.prompt !== null) return inLog(view, (shown) => typeIntoLog(shown, key));
  const binding = BINDINGS.find(({ keys }) => keys.includes(key));
  if (question === null || binding?.group === 'Leave') return binding?.run?.(view, key, layout) ?? {};
  // Whoever has just held Shift for X may still be holding it for y.
  const choice = choicesOf(question, view).choices.find((each) => each.key === key.toLowerCase());
  return choice !== undefined || key === 'escape' ? { ...choice?.change, ui: { question: null } } : {};
}
