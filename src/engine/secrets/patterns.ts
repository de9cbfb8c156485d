import { isPlaceholder, isSecret, isSecretName } from './names.js';
import type { TextRange } from './redactor.js';

const NAME = String.raw`[A-Za-z_][\w.-]{0,99}`;
const QUOTED = String.raw`"((?:\\.|[^"\\])*)"|'([^']*)'`;
/** A value is read only after a secret's name, since any other may be long and hold more names. */
const NAMED_VALUES = [
  // name=value, as in a query, a connection string or a call in Python.
  {
    name: new RegExp(String.raw`(?<![\w.])(${NAME})(?:=(?!=)| = (?=["']))`, 'g'),
    value: new RegExp(String.raw`${QUOTED}|([^\s&;,'"()]+)`, 'dy'),
  },
  // "name": value, as in JSON, YAML or a header.
  {
    name: new RegExp(String.raw`(?:^|[\n{,"'])[ \t]*(${NAME})["']?[ \t]*:(?!//)`, 'g'),
    value: new RegExp(String.raw`\s*(?:${QUOTED}|([^\s,{}[\]'"][^\n,}'"]*))`, 'dy'),
  },
];

/** Each pattern captures a secret that is recognisable without a name. */
const BARE_SECRETS = [
  // A URL's password. What looks like a port and a path is not one.
  /:\/\/[^\s/:@'"]*:(?!(?:\d+|\{port\})[/?,]|x-oauth-basic@)([^\s/]{1,4096}(?=@)|[^\s@'"]{1,256}(?=@))/dg,
  // A token in place of a URL's user, as for git.
  /\bhttps?:\/\/([^\s/:@'"?]+)(?::|:x-oauth-basic)?@/dg,
  // A database's or a proxy's address with no scheme.
  /(?<![^\s='"])[\w.-]+:([^\s/'"]{1,256})@(?:tcp\(|(?!sha\d+:)[\w.-]+:\d)/dg,
  /\bBearer +([\w.~+/=-]{8,})/dg,
  // The tokens of Hugging Face, OpenAI, GitHub, GitLab, Slack and NVIDIA, and JSON web tokens.
  /(?<![\w/.-])(hf_[A-Za-z\d]{30,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-)(?=[\w-]*[A-Z\d])[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)/dg,
];

/** Finds the secrets in any text, by their names or their shapes. */
export function patternSpans(text: string): TextRange[] {
  const spans: TextRange[] = [];
  for (const { name, value } of NAMED_VALUES) {
    for (const { 0: head, 1: found = '', index } of text.matchAll(name)) {
      if (!isSecretName(found)) continue;
      value.lastIndex = index + head.length;
      const span = value.exec(text)?.indices?.slice(1).find(Boolean);
      if (span !== undefined && isSecret(found, text.slice(...span))) spans.push(span);
    }
  }
  for (const match of BARE_SECRETS.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const span = match.indices?.[1];
    if (span !== undefined && !isPlaceholder(text.slice(...span))) spans.push(span);
  }
  return spans;
}
