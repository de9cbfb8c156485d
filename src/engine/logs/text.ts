/** `sgr` holds the text's SGR parameters, or '' if it has no style. */
export interface StyledText {
  text: string;
  sgr: string;
}

type Style = Partial<Record<'bold' | 'dim' | 'underline' | 'colour' | 'background', string>>;

// Most lines are ASCII with a few colours. Knowing so makes searches and filters several times quicker.
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours
const SIMPLE = /^\r?[ -~]*(?:\x1b\[[\d;]*m[ -~]*)*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours
const SIMPLE_CODES = /\r|\x1b\[[\d;]*m/g;
// This matches control sequences, string commands such as a window title, short escapes and unprintable characters.
// Each may be cut off by the row's end.
const CODES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  /(?:\x1b\[|\x9b)([0-?]*[ -/]*)([@-~]?)|\x1b[\]PX^_][^\x07\x1b\r]*|\x1b[ -/]*[0-~]?|[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const MAX_SPANS = 1024;

export function plainOf(raw: string): string {
  if (SIMPLE.test(raw)) return raw.replace(SIMPLE_CODES, '');
  return styledSpans(raw).reduce((all, { text }) => all + text, '');
}

/** Returns what a row of raw bytes finally shows. Writing from the first column again replaces the whole row. */
export function styledSpans(raw: string): StyledText[] {
  const source = Buffer.from(raw, 'latin1').toString('utf8');
  let spans: StyledText[] = [];
  let style: Style = {};
  let [sgr, start, length, returned] = ['', 0, 0, false];
  const clear = (): void => {
    [spans, length, returned] = [[], 0, false];
  };
  const print = (text: string): void => {
    if (text === '') return;
    if (returned) clear();
    const last = spans.at(-1);
    if (last && (last.sgr === sgr || spans.length >= MAX_SPANS)) last.text += text;
    else spans.push({ text, sgr });
    length += text.length;
  };
  for (const { 0: code, 1: parameters = '', 2: letter, index } of source.matchAll(CODES)) {
    print(source.slice(start, index));
    start = index + code.length;
    const last = spans.at(-1);
    if (code === '\r' || (letter === 'G' && Number(parameters) <= 1)) returned = true;
    else if (code === '\t') print(' '.repeat(8 - (returned ? 0 : length % 8)));
    else if (letter === 'K' && (returned || Number(parameters) > 0)) clear();
    else if (code === '\b' && last && !returned) {
      last.text = last.text.slice(0, /\p{Cs}/u.test(last.text.slice(-1)) ? -2 : -1);
      if (last.text === '') spans.pop();
      length--;
    } else if (letter === 'm' && /^[\d;:]*$/.test(parameters)) {
      style = applySgr(style, parameters);
      sgr = [style.bold, style.dim, style.underline, style.colour, style.background].filter(Boolean).join(';');
    }
  }
  print(source.slice(start));
  return spans;
}

/** The style is rebuilt from recognized numbers, so no parameter passes through unchecked. */
function applySgr(before: Style, parameters: string): Style {
  let style = { ...before };
  const fields = parameters.split(';');
  for (let at = 0; at < fields.length; at++) {
    const [code = 0, ...parts] = (fields[at] ?? '').split(':').map(Number);
    if (code === 38 || code === 48 || code === 58) {
      const mode = parts[0] ?? Number(fields[++at]);
      const count = mode === 2 ? 3 : 1;
      const values = parts.length > 0 ? parts.slice(1).slice(-count) : fields.slice(at + 1, at + 1 + count).map(Number);
      if (parts.length === 0) at += count;
      const valid = (mode === 2 || mode === 5) && values.length === count && values.every((value) => value <= 255);
      if (valid && code !== 58) style[code === 38 ? 'colour' : 'background'] = [code, mode, ...values].join(';');
    } else if (code === 0) style = {};
    else if (code === 1) style.bold = '1';
    else if (code === 2) style.dim = '2';
    else if (code === 22) style.bold = style.dim = '';
    else if (code === 4 || code === 24) style.underline = code === 4 && parts[0] !== 0 ? '4' : '';
    else if (code === 39 || code === 49) style[code === 39 ? 'colour' : 'background'] = '';
    else if (/^[39][0-7]$/.test(`${code}`)) style.colour = `${code}`;
    else if (/^(4|10)[0-7]$/.test(`${code}`)) style.background = `${code}`;
  }
  return style;
}
