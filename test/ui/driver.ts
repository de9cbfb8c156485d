// The dashboard without a terminal or a clock: keys go in, and an engine that answers at once stands behind it.
import type { Control } from '../../src/engine/protocol/control.js';
import { dispatch } from '../../src/ui/keys/dispatch.js';
import { composeFrame, layoutOf } from '../../src/ui/screens/frame.js';
import { needsOf } from '../../src/ui/screens/layout.js';
import { isLoaded, type View } from '../../src/ui/state/view.js';
import { answerTo } from './sample-answers.js';
import { sampleView } from './sample-view.js';

/** The view once what it needs has been fetched. An answer that never goes stale is kept, as in the store. */
export function answered(start: View, text?: string): View {
  let view = start;
  // An answer can lead to another question.
  for (let round = 0; round < 2 && isLoaded(view); round++) {
    const { snapshot, answers: before } = view;
    const answers = needsOf(view).map(({ query, everyMs }) => {
      const kept = everyMs === Infinity && JSON.stringify(before[query.about]?.query) === JSON.stringify(query);
      const fresh = { query, answer: answerTo(query, snapshot, text), failure: null, counts: snapshot.samples };
      return [query.about, kept ? before[query.about] : fresh];
    });
    view = { ...view, answers: Object.fromEntries(answers) };
  }
  return view;
}

export function press(
  keys: string,
  start: View = sampleView(),
  text?: string,
): { effects: (Control | string)[]; view: View } {
  const effects: (Control | string)[] = [];
  let view = answered(start, text);
  for (const key of keys.split(' ').filter(Boolean)) {
    const { ui, control, load, refusal, detach } = dispatch(view, key, layoutOf(view));
    view = answered({ ...view, ui: { ...view.ui, ...ui }, wantedLoad: load ?? view.wantedLoad }, text);
    effects.push(...[control, refusal, detach && 'detach'].filter((effect) => effect !== undefined));
  }
  return { effects, view };
}

export function rowsOf(view: View, colour = false): string[] {
  return composeFrame(view, { colour, ascii: view.ascii, theme: 'dark' }).flatMap(({ rows }) => rows);
}

/** The screen after some keys, as plain text. */
export function screenOf(view: View, keys = ''): string {
  const rows = rowsOf(press(keys, view).view);
  return rows.map((row) => row.replace(/\p{Cc}\[\d+m/gu, '').trimEnd()).join('\n');
}
