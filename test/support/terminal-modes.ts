import type { Tmux } from './tmux.js';

/** The values of `modes` while a program holds the terminal, and once it has given it back. */
export const [HELD, GIVEN_BACK] = ['1 0 0', '0 1 1'];

/** Says whether the alternate screen is on, the cursor is visible, and lines wrap. */
export function modes(tmux: Tmux) {
  return tmux.variable('alternate_on} #{cursor_flag} #{wrap_flag');
}
