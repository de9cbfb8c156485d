const NAME = String.raw`row\.[^{}]+|[\p{L}_][\p{L}\p{N}_.-]*`;
/** `{name}` and `{}`, but neither `${VAR}` nor JSON. `{{name}}` stands for the text `{name}`. */
const PLACEHOLDER = new RegExp(String.raw`\{(\{(?:${NAME})?\})\}|(?<!\$)\{(${NAME}|)\}`, 'gu');

/** The names of the placeholders in some texts, without `{}`. */
export function placeholdersIn(texts: readonly string[]): string[] {
  return [...new Set(texts.flatMap(namesIn))].filter((name) => name !== '');
}

/** Whether some texts hold `{}`, which stands for a line of a text file and is otherwise just JSON. */
export function usesLine(texts: readonly string[]): boolean {
  return texts.flatMap(namesIn).includes('');
}

/** Fills in one pass, so that a value which itself looks like a placeholder stays as it is. */
export function fill(template: string, values: ReadonlyMap<string, string>): string {
  return template.replace(
    PLACEHOLDER,
    (whole, literal: string | undefined, name: string) => literal ?? values.get(name) ?? whole,
  );
}

function namesIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, , name]) => name).filter((name) => name !== undefined);
}
