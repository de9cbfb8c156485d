// An esbuild plugin that loads libsql with `require`.

/** To import a CommonJS package, Node first compiles a lexer and scans the package for its exports, in every thread. */
export const requiredLibsql = {
  name: 'required-libsql',
  setup(build) {
    build.onResolve({ filter: /^libsql$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'required-libsql' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'required-libsql' }, () => ({
      contents: "export default require('libsql');",
    }));
  },
};
