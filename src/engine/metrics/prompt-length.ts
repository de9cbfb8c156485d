const SPACE = 32;
/** Chinese, Japanese and Korean scripts start here. The first two put no spaces between words. */
const FIRST_CJK = 0x2e80;
const ANY_CJK = /[\u2e80-\uffff]/;
const CJK_CHARACTERS_PER_TOKEN = 3;

/**
 * A lower bound on the tokens of a prompt that needs no tokenizer: each word is at least one token. It takes the input
 * as JSON, whose syntax and encoded images contain no spaces.
 */
export function fewestTokensIn(inputJson: string): number {
  let words = 1;
  for (let at = inputJson.indexOf(' ', 1); at !== -1; at = inputJson.indexOf(' ', at + 1))
    if (inputJson.charCodeAt(at - 1) !== SPACE) words++;
  if (!ANY_CJK.test(inputJson)) return words;
  let cjkCharacters = 0;
  for (let at = 1; at < inputJson.length; at++) if (inputJson.charCodeAt(at) >= FIRST_CJK) cjkCharacters++;
  return Math.max(words, Math.floor(cjkCharacters / CJK_CHARACTERS_PER_TOKEN));
}
