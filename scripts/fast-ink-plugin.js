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
    const swapped = new Set();
    build.onResolve({ filter: new RegExp(`^(${Object.keys(SWAPS).join('|')})$`) }, ({ path, importer }) => {
      if (!importer.includes('/node_modules/ink/')) return undefined;
      swapped.add(path);
      return { path: SWAPS[path], namespace: 'fast-ink' };
    });
    build.onEnd(() => {
      const missed = swapped.size === 0 ? [] : Object.keys(SWAPS).filter((path) => !swapped.has(path));
      return { errors: missed.map((path) => ({ text: `Ink no longer imports ${path}, so it cannot be swapped.` })) };
    });
    build.onLoad({ filter: /./, namespace: 'fast-ink' }, ({ path }) => ({
      contents: `export { ${path} as default } from './fast-ink.js';`,
      resolveDir: join(import.meta.dirname, '../src/ui/terminal'),
      loader: 'ts',
    }));
  },
};
