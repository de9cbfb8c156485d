import type { Span } from '../targets/redactor.js';
import { isSecret, isStandIn } from '../targets/secret-names.js';

const NAME = String.raw`[A-Za-z_][\w.-]{0,99}`;
const QUOTED = String.raw`"(?<double>(?:\\.|[^"\\])*)"|'(?<single>[^']*)'`;
/** The value is only looked at, since it may hold another name and value. */
const NAMED_VALUES = [
  // name=value, as in a query, a connection string or a call in Python.
  String.raw`(?<![\w.])(?<name>${NAME})(?:=(?!=)| = (?=["']))(?=${QUOTED}|(?<bare>[^\s&;,'"()]+))`,
  // "name": value, as in JSON, YAML or a header.
  String.raw`(?:^|[\n{,"'])[ \t]*(?<name>${NAME})["']?[ \t]*:(?!//)(?=\s*(?:${QUOTED}|(?<bare>[^\s,{}[\]'"][^\n,}'"]*)))`,
].map((source) => new RegExp(source, 'gd'));

/** In each, the group is a secret whatever it is called. */
const BARE_SECRETS = [
  // A URL's password. What looks like a port and a path is not one.
  /:\/\/[^\s/:@'"]*:(?!(?:\d+|\{port\})[/?,]|x-oauth-basic@)([^\s/]+(?=@)|[^\s@'"]+(?=@))/dg,
  // A token in place of a URL's user, as for git.
  /\bhttps?:\/\/([^\s/:@'"?]+)(?::|:x-oauth-basic)?@/dg,
  // A database's or a proxy's address with no scheme.
  /(?<![^\s='"])[\w.-]+:([^\s/'"]+)@(?:tcp\(|(?!sha\d+:)[\w.-]+:\d)/dg,
  /\bBearer +([\w.~+/=-]{8,})/dg,
  // The tokens of Hugging Face, OpenAI, GitHub, GitLab, Slack and NVIDIA, and JSON web tokens.
  /(?<![\w/.-])(hf_[A-Za-z\d]{30,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-)(?=[\w-]*[A-Z\d])[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)/dg,
];

/** The secrets that a text of any kind shows by their names or their shapes. */
export function patternSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const match of NAMED_VALUES.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const { double, single, bare } = match.indices?.groups ?? {};
    const span = double ?? single ?? bare;
    if (span !== undefined && isSecret(match.groups?.name ?? '', text.slice(...span))) spans.push(span);
  }
  for (const match of BARE_SECRETS.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const span = match.indices?.[1];
    if (span !== undefined && !isStandIn(text.slice(...span))) spans.push(span);
  }
  return spans;
}
