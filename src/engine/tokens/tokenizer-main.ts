// This is the tokenizer process. Loading a tokenizer takes a second, and so does counting a long prompt.

import { constants, getPriority, setPriority } from 'node:os';
import { dieWithParent } from '../processes/libc.js';
import { type Db, openExisting } from '../store/schema.js';
import { readUncounted } from '../store/uncounted.js';
import { messageOf } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { findTokenizer } from './find-tokenizer.js';
import { ServerTokenizer } from './server-tokenizer.js';
import { TextCounter } from './text-counter.js';
import type { TokenizerApi, TokenizerReply, TokenizerRequest } from './tokenizer-process.js';

// During a long count, this process would not notice that the engine has died.
dieWithParent();

let loaded: TextCounter | ServerTokenizer | null = null;
let db: Db | null = null;

function counter(): TextCounter | ServerTokenizer {
  if (loaded === null) throw new Error('no tokenizer is loaded');
  return loaded;
}

const api: TokenizerApi = {
  async load(wanted) {
    const { json, keep } = await findTokenizer(wanted, process.env);
    loaded = new TextCounter(json);
    await keep?.();
    return null;
  },
  async connect(route) {
    loaded = await ServerTokenizer.connect(route);
    return null;
  },
  singleWords: async (candidates) => counter().singleWords(candidates),
  async countReplies({ path, after }) {
    // The benchmark is running now, and must get the CPU first.
    if (db === null) setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
    db ??= openExisting(path);
    const { replies, position } = readUncounted(db, after);
    const counts = replies.map(async ({ sample, attempt, input, output, firstChunk }) => ({
      sample,
      attempt,
      inputTokens: await counter().countInput(input),
      outputTokens: await counter().count(output),
      firstChunkTokens: (firstChunk && (await counter().count(firstChunk))) || null,
    }));
    return { counts: await Promise.all(counts), position };
  },
};

async function serve({ id, name, argument }: TokenizerRequest): Promise<TokenizerReply> {
  try {
    return { id, value: await api[name](argument as never) };
  } catch (error) {
    return { id, cause: oneLine(messageOf(error)).replace(/\.$/, '') };
  }
}

process.on('message', async (request: TokenizerRequest) => process.send?.(await serve(request)));
process.on('disconnect', () => process.exit());
