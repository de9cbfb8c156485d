import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';

const LIBRARY = new URL('../../dist/index.js', import.meta.url).href;

/** Runs a program in plain JavaScript, where no type catches a mistake, and returns its result and its warnings. */
function runProgram(box: Box, body: string) {
  box.write(
    'program.mjs',
    `import * as benchtop from '${LIBRARY}';
    const warnings = [];
    process.on('warning', ({ code, message }) => warnings.push(code + ': ' + message));
    const echo = { serve: async ({ input }) => ({ output: JSON.stringify(input) }) };
    const refusal = (promise) => promise.then(() => 'accepted', (error) => error.name + ': ' + error.message);
    const result = await (async () => { ${body} })();
    setImmediate(() => console.log(JSON.stringify({ result, warnings })));`,
  );
  const options = { cwd: box.dir, env: box.env, encoding: 'utf8', stdio: 'pipe', timeout: 30_000 } as const;
  return JSON.parse(execFileSync(process.execPath, ['program.mjs'], options));
}

test('a dataset that is a path is read as a file, and 64-bit ids in rows stay exact', () => {
  const box = new Box();
  box.write('file.jsonl', '{"id": 1}\n{"id": 18446744073709551001}');
  const { result } = runProgram(
    box,
    `const ids = [];
    for (const dataset of ['file.jsonl', [{ id: 1 }, { id: 18446744073709551001n }]]) {
      const session = await benchtop.startSession({ dataset, target: echo });
      ids.push(session.id);
      await session.wait();
    }
    return ids;`,
  );
  const outputs = result.map((id: string) =>
    box
      .session(id)
      .outputs()
      .map(({ output }) => output),
  );
  expect(outputs).toEqual(Array(2).fill(['{"id":1}', '{"id":"18446744073709551001"}']));
});

test('unknown options warn, and a control that cannot be carried out rejects', () => {
  const { result, warnings } = runProgram(
    new Box(),
    `const target = { serve: () => new Promise(() => undefined) };
    const session = await benchtop.startSession({ target, datset: ['a'], maxTokens: 4 });
    const refusals = [];
    for (const control of [{ verb: 'puase' }, 'pause', { verb: 'kill' }]) refusals.push(await refusal(session.control(control)));
    await session.control({ verb: 'hold', workers: 'w0' });
    await session.wait('30s');
    await session.control({ verb: 'cancel' });
    await (await benchtop.openIterationLog({ file: 'i.jsonl', append: false })).close();
    const careless = { serve: async () => ({ output_tokens: 3, id: 'x' }) };
    await (await benchtop.startSession({ dataset: ['a', 'b'], target: careless })).wait();
    return { refusals, reported: (await session.wait()).warnings.filter(({ code }) => code === 'option_ignored').length };`,
  );
  expect(result).toEqual({
    refusals: [
      expect.stringContaining('BenchtopError: There is no control verb "puase". Did you mean pause?'),
      expect.stringContaining('BenchtopError: A control must be an object with a verb'),
      expect.stringContaining('BenchtopError: "kill" needs a worker'),
    ],
    reported: 2,
  });
  expect(warnings).toEqual([
    'option_ignored: startSession ignores the unknown option "datset". Did you mean dataset?',
    `option_ignored: startSession ignores the unknown option "maxTokens". Write it as flags: { 'max-tokens': … }.`,
    'option_ignored: The control "hold" ignores the unknown option "workers". Did you mean worker?',
    expect.stringContaining('its timeout is not a number of milliseconds'),
    'option_ignored: openIterationLog ignores the unknown option "append". Its options are file.',
    'option_ignored: The key "output_tokens" that serve() returns is ignored. Did you mean outputTokens?',
  ]);
});

test('a part of the wrong shape is explained before anything starts', () => {
  const { result } = runProgram(
    new Box(),
    `const options = [{ dataset: new Set(['a']), target: echo }, { target: echo.serve }, { scheduler: 5, target: echo }];
    return Promise.all(options.map((each) => refusal(benchtop.startSession(each))));`,
  );
  expect(result).toEqual(
    ['dataset', 'target', 'scheduler'].map((name) => expect.stringContaining(`startSession: "${name}" must be`)),
  );
});

test('the cancellation manager warns of unknown options, and explains a command that is one string', () => {
  const { result, warnings } = runProgram(
    new Box(),
    `const manager = new benchtop.CancellationManager({ grace: 5 });
    await manager.run(['true'], { timeout: 1000 });
    return refusal(manager.run('echo hi')).finally(() => manager.close());`,
  );
  expect(result).toContain('run() takes a list of words');
  expect(warnings).toEqual([expect.stringContaining('"grace"'), expect.stringContaining('Did you mean timeoutMs?')]);
});
