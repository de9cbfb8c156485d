// An esbuild plugin that puts off evaluating a package until its function is first called.

/**
 * Evaluating string-width compiles Unicode's list of emoji, which takes about 50 ms. yargs imports it at every run, but
 * most commands measure only ASCII.
 */
export const lazyStringWidth = {
  name: 'lazy-string-width',
  setup(build) {
    build.onResolve({ filter: /^string-width$/ }, ({ namespace, resolveDir }) =>
      namespace === 'file' ? { path: resolveDir, namespace: 'lazy-string-width' } : undefined,
    );
    // esbuild evaluates a module that is required only when that call runs.
    build.onLoad({ filter: /./, namespace: 'lazy-string-width' }, ({ path }) => ({
      contents: `
        let measure;
        export default function stringWidth(text, options) {
          if (typeof text === 'string' && /^[ -~]*$/.test(text)) return text.length;
          measure ??= require('string-width').default;
          return measure(text, options);
        }`,
      resolveDir: path,
    }));
  },
};
