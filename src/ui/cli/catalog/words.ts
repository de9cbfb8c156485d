// The fixed words that commands take. The catalog offers them, and the commands check them.
export const CONFIG_VERBS = ['list', 'get', 'set', 'unset', 'path'] as const;
export const SHELLS = ['bash', 'zsh', 'fish'] as const;
