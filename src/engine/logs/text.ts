/** Printable text, and the SGR parameters that it was printed with: '' if none. */
export interface Ink {
  text: string;
  sgr: string;
}

type Pen = Partial<Record<'bold' | 'dim' | 'underline' | 'colour' | 'background', string>>;

// Most lines are ASCII with a few colours. Knowing so makes searches and filters several times quicker.
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours
const SIMPLE = /^\r?[ -~]*(?:\x1b\[[\d;]*m[ -~]*)*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours
const SIMPLE_CODES = /\r|\x1b\[[\d;]*m/g;
// Control sequences, string commands such as a window title, short escapes, and all else that is not printable.
// Each may be cut off by the row's end.
const CODES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  /(?:\x1b\[|\x9b)([0-?]*[ -/]*)([@-~]?)|\x1b[\]PX^_][^\x07\x1b\r]*|\x1b[ -/]*[0-~]?|[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const MAX_INKS = 1024;

/** What a row shows in the end, without its colours. */
export function plainOf(raw: string): string {
  if (SIMPLE.test(raw)) return raw.replace(SIMPLE_CODES, '');
  return inksOf(raw).reduce((all, { text }) => all + text, '');
}

/** What a row of raw bytes shows in the end. Writing from the row's start again replaces all of it. */
export function inksOf(raw: string): Ink[] {
  const source = Buffer.from(raw, 'latin1').toString('utf8');
  let inks: Ink[] = [];
  let pen: Pen = {};
  let [sgr, start, length, returned] = ['', 0, 0, false];
  const clear = (): void => {
    [inks, length, returned] = [[], 0, false];
  };
  const print = (text: string): void => {
    if (text === '') return;
    if (returned) clear();
    const last = inks.at(-1);
    if (last && (last.sgr === sgr || inks.length >= MAX_INKS)) last.text += text;
    else inks.push({ text, sgr });
    length += text.length;
  };
  for (const { 0: code, 1: parameters = '', 2: letter, index } of source.matchAll(CODES)) {
    print(source.slice(start, index));
    start = index + code.length;
    const last = inks.at(-1);
    if (code === '\r' || (letter === 'G' && Number(parameters) <= 1)) returned = true;
    else if (code === '\t') print(' '.repeat(8 - (returned ? 0 : length % 8)));
    else if (letter === 'K' && (returned || Number(parameters) > 0)) clear();
    else if (code === '\b' && last && !returned) {
      last.text = last.text.slice(0, /\p{Cs}/u.test(last.text.slice(-1)) ? -2 : -1);
      if (last.text === '') inks.pop();
      length--;
    } else if (letter === 'm' && /^[\d;:]*$/.test(parameters)) {
      pen = changed(pen, parameters);
      sgr = [pen.bold, pen.dim, pen.underline, pen.colour, pen.background].filter(Boolean).join(';');
    }
  }
  print(source.slice(start));
  return inks;
}

/** The pen is built from numbers that were understood, so no parameter passes through as it came. */
function changed(before: Pen, parameters: string): Pen {
  let pen = { ...before };
  const fields = parameters.split(';');
  for (let at = 0; at < fields.length; at++) {
    const [code = 0, ...parts] = (fields[at] ?? '').split(':').map(Number);
    if (code === 38 || code === 48 || code === 58) {
      const mode = parts[0] ?? Number(fields[++at]);
      const count = mode === 2 ? 3 : 1;
      const values = parts.length > 0 ? parts.slice(1).slice(-count) : fields.slice(at + 1, at + 1 + count).map(Number);
      if (parts.length === 0) at += count;
      const sound = (mode === 2 || mode === 5) && values.length === count && values.every((value) => value <= 255);
      if (sound && code !== 58) pen[code === 38 ? 'colour' : 'background'] = [code, mode, ...values].join(';');
    } else if (code === 0) pen = {};
    else if (code === 1) pen.bold = '1';
    else if (code === 2) pen.dim = '2';
    else if (code === 22) pen.bold = pen.dim = '';
    else if (code === 4 || code === 24) pen.underline = code === 4 && parts[0] !== 0 ? '4' : '';
    else if (code === 39 || code === 49) pen[code === 39 ? 'colour' : 'background'] = '';
    else if (/^[39][0-7]$/.test(`${code}`)) pen.colour = `${code}`;
    else if (/^(4|10)[0-7]$/.test(`${code}`)) pen.background = `${code}`;
  }
  return pen;
}
