// An esbuild plugin that loads native addons with `require`.

/** To import a CommonJS package, Node first compiles a lexer and scans the package for its exports, in every thread. */
export const requiredAddons = {
  name: 'required-addons',
  setup(build) {
    build.onResolve({ filter: /^(koffi|libsql)$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required-addon' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'required-addon' }, ({ path }) => ({
      contents: `export default require('${path}');`,
    }));
  },
};
