import { cutWords, type Shown } from '../text/cut.js';
import { clip, dim, joinFitting, type Line, styled, type TextSpan, widthOf } from './line.js';

/** A stroke and a space at each end, and a stroke between two spaces in the middle. */
const FRAME_COLUMNS = 7;

/** A pane's border: its title, and as many of its notes as fit. That its list is cut goes before both. */
export function rule(title: string, notes: Line[], width: number, focused: boolean, shown?: Shown): Line {
  // The heavier stroke shows the focus where there is no colour.
  const stroke = (count: number): TextSpan => (focused ? styled('accent', '━'.repeat(count)) : dim('─'.repeat(count)));
  const cuts = shown ? cutWords(shown) : [];
  const least = cuts.at(-1) ?? '';
  const name = [styled(focused ? 'accent' : 'bold', title)];
  if (least && width <= FRAME_COLUMNS + least.length) return [dim(least)];
  const left = [stroke(1), ' ', ...(least ? clip(name, width - FRAME_COLUMNS - least.length) : name), ' '];
  const room = width - widthOf(left) - 4;
  const besideNote = room - (notes[0] ? widthOf(notes[0]) + 2 : 0);
  const cut = cuts.find(({ length }) => length <= besideNote) ?? cuts.find(({ length }) => length <= room);
  const said = cut === undefined ? notes : [[cut], ...notes];
  const right =
    cut || (notes.length > 0 && room > 3) ? [' ', ...clip(joinFitting(said, room), room), ' ', stroke(1)] : [];
  return [...left, stroke(Math.max(0, width - widthOf(left) - widthOf(right))), ...right];
}
