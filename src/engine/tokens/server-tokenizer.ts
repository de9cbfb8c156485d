import { Agent, type Dispatcher, request } from 'undici';
import { TextGenerator, type Vocabulary } from '../datasets/text-generator.js';
import { codeOf, messageOf } from '../util/errors.js';
import { isRecord } from '../util/values.js';
import { textsOf } from './text-counter.js';
import type { TokenizeRoute } from './tokenizer-process.js';

const CONNECTIONS = 8;
const SILENCE_MS = 15_000;
const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const TRIAL_TOKENS = 500;
const NO_ENDPOINT = [404, 405, 501];

type RequestForm = (text: string) => object;

/** The form of vLLM and SGLang comes first. llama-server answers it with no tokens, and takes the second. */
const FORMS: RequestForm[] = [
  (prompt) => ({ prompt, add_special_tokens: false }),
  (content) => ({ content, add_special: false }),
];

/** Counts the tokens of a text alone, as `TextCounter` does, but with a model server's `/tokenize`. */
export class ServerTokenizer {
  private constructor(
    private readonly tokenize: (text: string) => Promise<unknown[]>,
    /** SentencePiece puts a space before every text. */
    private readonly addsSpace: boolean,
  ) {}

  /** Finds the form of request that the server takes. An error's message is a clause. */
  static async connect(route: TokenizeRoute): Promise<ServerTokenizer> {
    const dispatcher = new Agent({
      connect: { socketPath: route.socketPath },
      connections: CONNECTIONS,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
      maxResponseSize: MAX_REPLY_BYTES,
    });
    let status = 0;
    for (const form of FORMS) {
      const trial = await post(route, form('a a'), dispatcher);
      status = trial.status;
      if (NO_ENDPOINT.includes(status)) throw new Error('the server has no /tokenize');
      if (!trial.tokens?.length) continue;
      const tokenize = async (text: string): Promise<unknown[]> => {
        const answer = await post(route, form(text), dispatcher);
        if (answer.tokens === null) throw new Error(noTokens(answer.status));
        return answer.tokens;
      };
      return new ServerTokenizer(tokenize, trial.tokens.length === 2 && trial.tokens[0] === trial.tokens[1]);
    }
    throw new Error(noTokens(status));
  }

  async count(text: string): Promise<number> {
    // A reply's first space is a part of its first token, and must not be added a second time.
    const bare = this.addsSpace ? text.replace(/^ (?=\S)/, '') : text;
    return bare === '' ? 0 : (await this.tokenize(bare)).length;
  }

  async countInput(input: unknown): Promise<number | null> {
    const texts = textsOf(input);
    if (texts === null) return null;
    return (await Promise.all(texts.map((text) => this.count(text)))).reduce((sum, count) => sum + count, 0);
  }

  /** Trying every pair of words would take too many requests, so each is tried alone, and then all in one passage. */
  async singleWords({ words, separator }: Vocabulary): Promise<string[]> {
    const trials = await Promise.all(words.map((word) => this.tokenize(`${word}${separator}${word}`)));
    const ids = trials.map((tokens) => (tokens.length === 2 ? tokens[1] : null));
    // An unknown word is one token too, but the same one as every other.
    const kept = words.filter(
      (_, index) => ids[index] !== null && ids.indexOf(ids[index]) === ids.lastIndexOf(ids[index]),
    );
    if (kept.length === 0) return [];
    const passage = new TextGenerator(0, { words: kept, separator }).passage('trial', 0, TRIAL_TOKENS);
    return (await this.count(passage)) === TRIAL_TOKENS ? kept : [];
  }
}

export function postTokenize(
  { url, headers, model }: TokenizeRoute,
  fields: object,
  dispatcher?: Agent,
): Promise<Dispatcher.ResponseData> {
  const body = JSON.stringify({ model: model ?? undefined, ...fields });
  return request(url, { method: 'POST', headers: { ...headers, 'accept-encoding': 'identity' }, body, dispatcher });
}

async function post(
  route: TokenizeRoute,
  fields: object,
  dispatcher: Agent,
): Promise<{ status: number; tokens: unknown[] | null }> {
  try {
    const response = await postTokenize(route, fields, dispatcher);
    const answer = await response.body.json().catch(() => null);
    const tokens = response.statusCode === 200 && isRecord(answer) ? answer.tokens : null;
    return { status: response.statusCode, tokens: Array.isArray(tokens) ? tokens : null };
  } catch (error) {
    throw new Error(`the server's /tokenize did not answer (${codeOf(error) ?? messageOf(error)})`);
  }
}

function noTokens(status: number): string {
  return `the server's /tokenize answered ${status === 200 ? 'with no tokens' : `HTTP ${status}`}`;
}
