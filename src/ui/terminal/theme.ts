/** What the terminal should show of a frame. */
export interface Theme {
  colour: boolean;
  /** Nothing but ASCII is sent, in the same cells. */
  ascii: boolean;
  theme: 'dark' | 'light';
}

/** What the user has saved. Whatever is missing follows the environment. */
export interface Preferences {
  colour?: 'auto' | 'on' | 'off';
  ascii?: 'auto' | 'on' | 'off';
  theme?: 'auto' | 'dark' | 'light';
  bell?: 'on' | 'off';
}

let preferred: Preferences = {};

/** Holds for all that this process draws and prints. */
export function prefer(preferences: Preferences): void {
  preferred = preferences;
}

export function bellWanted(): boolean {
  return preferred.bell !== 'off';
}

/** How to draw on the terminal that this environment describes. */
export function themeOf(env: NodeJS.ProcessEnv = process.env): Theme {
  const { colour = 'auto', ascii = 'auto', theme = 'auto' } = preferred;
  return {
    colour: colour === 'auto' ? !env.NO_COLOR : colour === 'on',
    ascii: ascii === 'auto' ? !takesUtf8(env) : ascii === 'on',
    theme: theme === 'auto' ? (/;(7|15)$/.test(env.COLORFGBG ?? '') ? 'light' : 'dark') : theme,
  };
}

/** Whether there is a terminal both to draw on and to read keys from. */
export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

/** Containers often name no locale, on a terminal that is fine. A tmux started there shows only ASCII. */
function takesUtf8(env: NodeJS.ProcessEnv): boolean {
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG;
  return locale ? /utf-?8/i.test(locale) : !env.TMUX;
}
