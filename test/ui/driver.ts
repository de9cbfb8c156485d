// The dashboard without a terminal or a clock: keys go to the reducer, and an engine behind it answers at once.
import type { Control } from '../../src/engine/protocol/control.js';
import { queriesOf } from '../../src/ui/layout/layout.js';
import { reduce } from '../../src/ui/reducers/dashboard.js';
import { isLoaded, type View } from '../../src/ui/state/view.js';
import { dashboardFrame, measured, plain, SCROLLING_KEYS } from './render.js';
import { answerTo } from './sample-answers.js';
import { sampleView } from './sample-view.js';

/** The view once what it needs has been fetched. An answer that never goes stale is kept, as in the query cache. */
export function answered(start: View, text?: string): View {
  let view = start;
  // An answer can lead to another question.
  for (let round = 0; round < 3 && isLoaded(view); round++) {
    const { snapshot, answers: before } = view;
    const answers = queriesOf(view).map(({ query, everyMs }) => {
      const kept = everyMs === Infinity && JSON.stringify(before[query.about]?.query) === JSON.stringify(query);
      const fresh = { query, answer: answerTo(query, snapshot, text), failure: null, counts: snapshot.samples };
      return [query.about, kept ? before[query.about] : fresh];
    });
    view = reduce(view, { type: 'data', data: { answers: Object.fromEntries(answers) } });
  }
  return view;
}

/** Presses keys that spaces separate. The effects are the controls sent, the refusals shown, and `detach`. */
export function press(keys: string, start: View = sampleView(), text?: string) {
  const effects: (Control | string)[] = [];
  let view = answered(start, text);
  for (const key of keys.split(' ').filter(Boolean)) {
    const scrolls = SCROLLING_KEYS.includes(key) && (view.ui.helpRow !== null || view.ui.detailRow !== null);
    const next = reduce(scrolls ? measured(view, dashboardFrame) : view, { type: 'key', key });
    effects.push(...next.controls.map(({ control }) => control));
    if (next.notice?.tone === 'refused' && next.notice !== view.notice) effects.push(next.notice.text);
    if (next.leaving !== view.leaving) effects.push('detach');
    view = answered({ ...next, controls: [] }, text);
  }
  return { effects, view };
}

/** The screen after some keys, as plain text. */
export function screenOf(view: View, keys = ''): string {
  return plain(dashboardFrame(press(keys, view).view), view.ascii);
}

export function footerOf(view: View, keys = ''): string | undefined {
  return screenOf(view, keys).split('\n').at(-1);
}
