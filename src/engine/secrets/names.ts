/** These indicate a secret even at the end of a longer word, as in PGPASSWORD. */
const SUFFIX = /(passw(or)?ds?|passphrase|secret|(api|access|secret|private)keys?|(auth|access|api)token|sshpass)$/;
const LAST_WORD =
  /(^|_)(token|key|api_keys|pass|pwd|pw|pat|credentials?|creds|auth|authorization|cookie|jwt|sig|signature)$/;
/** These indicate a secret anywhere in a name, as in DB_PASSWORD_PROD, unless `ABOUT_A_SECRET` matches. */
const INNER_WORD = /(^|_)(secret|password|passwd|api_key|hf_token)_/;
const ABOUT_A_SECRET = /_(file|path|dir|env|var|name|stdin|len|length|header|type)$/;
/** Names that are common in machine learning and only look like those of secrets. */
const HARMLESS = new RegExp(
  [
    '^no_',
    '(^|_)(eos|bos|eot|eod|pad|unk|mask|sep|cls|stop|start|end|special|image|max|min|per|num|new|next|first)_token$',
    '(^|_)(sort|cache|group|input|output|label|text|prompt|target|metric|column)_key$',
    '(^|_)(first|second|single|one|two|multi|forward|backward|num|max|min|per|must|high|low)_pass$',
  ].join('|'),
);
const SCHEME = /^(Bearer|Basic|Token|Api-Key)\s+/i;

/** Whether a flag, variable, header or field holds a secret. */
export function isSecret(name: string, value: string): boolean {
  if (isPlaceholder(value)) return false;
  if (/^Bearer \S+$/.test(value)) return true;
  const words = wordsOf(name);
  if (words === 'pwd' && value.startsWith('/')) return false;
  // With a small number, these are short for something else, such as patience or sigma.
  if (/(^|_)(pass|pat|pw|sig)$/.test(words) && /^(\d{1,2}|\d?\.\d+)$/.test(value)) return false;
  return isSecretName(name);
}

export function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  if (HARMLESS.test(words) || ABOUT_A_SECRET.test(words)) return false;
  return SUFFIX.test(words) || LAST_WORD.test(words) || INNER_WORD.test(words);
}

/** Whether a value is a placeholder for a secret, or says only that there is or is not one. */
export function isPlaceholder(value: string): boolean {
  return /^(\{(row\.[^{}]+|[\w.-]*)\}|true|false|null|none|)$/i.test(withoutScheme(value));
}

/** The credentials in the value of an Authorization header. */
export function withoutScheme(value: string): string {
  return value.replace(SCHEME, '');
}

/** Converts a name to snake case, and drops a number at its end. */
function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_?\d{0,4}$/g, '');
}
