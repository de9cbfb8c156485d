// An esbuild plugin that swaps the last step of Ink's renderer for src/ui/terminal/fast-ink.ts, which gives the reasons.
import { join } from 'node:path';

/** Ink's imports, and the export that stands in for each. */
const SWAPS = {
  './output.js': 'Output',
  './measure-text.js': 'measureText',
  './sanitize-ansi.js': 'sanitizeAnsi',
  './wrap-text.js': 'wrapText',
  'widest-line': 'widestLine',
};

export const fastInk = {
  name: 'fast-ink',
  setup(build) {
    build.onResolve({ filter: new RegExp(`^(${Object.keys(SWAPS).join('|')})$`) }, ({ path, importer }) =>
      importer.includes('/node_modules/ink/') ? { path: SWAPS[path], namespace: 'fast-ink' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'fast-ink' }, ({ path }) => ({
      contents: `export { ${path} as default } from './fast-ink.js';`,
      resolveDir: join(import.meta.dirname, '../src/ui/terminal'),
      loader: 'ts',
    }));
  },
};
