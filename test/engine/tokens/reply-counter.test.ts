import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ReplyCounter } from '../../../src/engine/tokens/reply-counter.js';

test('counts that arrive while the store is writing are in the file once the counter has caught up', async () => {
  const [pending, inFile]: [unknown[], unknown[]] = [[], []];
  let hasNewReply = true;
  const slowStore = {
    onUncounted: () => undefined,
    observe: (observation: unknown) => pending.push(observation),
    async written() {
      const batch = pending.splice(0);
      for (let turn = 0; turn < 5; turn++) await nextTurn();
      inFile.push(...batch);
      if (hasNewReply) this.onUncounted();
      hasNewReply = false;
    },
  };
  const ask = async (_: string, { after }: { after: number }) => {
    await nextTurn();
    return { counts: after === 0 ? [{ sample: 0, outputTokens: 100 }] : [], position: 1 };
  };
  const parts = { folder: '.', tokenizer: { named: true, open: async () => ({ ask }) } };
  await new ReplyCounter(parts as never, slowStore as never, () => null, expect.unreachable).caughtUp();
  expect(inFile).toEqual([{ type: 'tokens', sample: 0, outputTokens: 100 }]);
});
