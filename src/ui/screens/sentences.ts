import { oneLine } from '../../engine/util/text.js';
import { choicesOf } from '../keys/questions.js';
import { wantedWords } from '../state/load-debouncer.js';
import type { Notice, View } from '../state/view.js';
import { nameArrows } from '../text/ascii.js';
import type { Line, Style } from '../widgets/line.js';
import { paragraph } from '../widgets/text.js';
import { answerRows } from './footer.js';

const TONES: Record<Notice['tone'], Style> = { pending: 'accent', done: 'bold', refused: 'warning', failed: 'bad' };
const MAX_SENTENCE_ROWS = 3;

/** What stands above the keys: the engine's silence, then a question or a notice. */
export function sentences(view: View): Line[] {
  const { silence, notice, wantedLoad, ui, size } = view;
  const sentence = (style: Style, text: string): Line[] =>
    paragraph(style, oneLine(text), size.columns).slice(0, MAX_SENTENCE_ROWS);
  const alarm = silence
    ? sentence('bad', `The engine has not answered for ${silence.seconds} s. ${silence.cause ?? ''}`)
    : [];
  if (ui.question !== null) {
    const asked = paragraph('warning', oneLine(choicesOf(ui.question, view).text), size.columns);
    return [...alarm, ...asked, ...answerRows(view).slice(0, -1)];
  }
  if (wantedLoad !== null && notice?.tone !== 'refused')
    return [...alarm, ...sentence('accent', `changing to ${wantedWords(wantedLoad)}…`)];
  return [
    ...alarm,
    ...(notice ? sentence(TONES[notice.tone], nameArrows(notice.text, view.ascii && notice.tone === 'refused')) : []),
  ];
}
