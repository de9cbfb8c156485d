import { build } from 'esbuild';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { lazyStringWidth } from '../../scripts/lazy-string-width-plugin.js';

test('the bundled string-width measures as the package does', async () => {
  const { outputFiles } = await build({
    stdin: {
      contents: "export { default } from 'string-width';",
      sourcefile: 'entry.js',
      resolveDir: import.meta.dirname,
    },
    bundle: true,
    write: false,
    format: 'esm',
    plugins: [lazyStringWidth],
  });
  const code = outputFiles[0]?.text ?? '';
  expect(code).toContain('lazy-string-width');
  const { default: bundled } = await import(`data:text/javascript;base64,${Buffer.from(code).toString('base64')}`);
  const texts = fc.oneof(fc.string(), fc.string({ unit: 'binary-ascii' }), fc.string({ unit: 'grapheme' }));
  fc.assert(
    fc.property(texts, (text) => bundled(text) === stringWidth(text)),
    { seed: 1, numRuns: 1000 },
  );
});
