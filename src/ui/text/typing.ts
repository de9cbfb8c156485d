const MAX_TYPED_LENGTH = 200;

/** Returns the text of an input field after a key, which is a name or a character. */
export function editText(text: string, key: string): string {
  if (key === 'backspace') return [...text].slice(0, -1).join('');
  if (key === 'ctrl-u') return '';
  return /^\P{Cc}$/u.test(key) && text.length < MAX_TYPED_LENGTH ? text + key : text;
}

/** Returns the keys that type a paste into an input field. Only its first line counts. */
export function keysOfPaste(text: string): string[] {
  const [line = '', ...others] = text.split(/[\r\n]/);
  return [...line, ...(others.length > 0 ? ['enter'] : [])];
}

/** Finds text as it is typed. Case counts only if the text has a capital. */
export function patternOf(text: string, flags = ''): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), text === text.toLowerCase() ? `i${flags}` : flags);
}
