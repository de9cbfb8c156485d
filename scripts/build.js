// Bundles one file per process into dist/. Loading a bundle takes half the time of loading the modules.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { fastInk } from './fast-ink-plugin.js';
import { lazyStringWidth } from './lazy-string-width-plugin.js';
import { requiredLibsql } from './required-libsql-plugin.js';

/** A client loads these late. As entries they keep their names, so an upgrade meanwhile does not take them away. */
const LOADED_LATE = {
  'crash-recovery': 'src/engine/client/crash-recovery.ts',
  'ended-session-queries': 'src/engine/store/queries.ts',
  'slurm-session': 'src/engine/client/slurm-session.ts',
  'process-tree': 'src/engine/client/process-tree.ts',
};

/** Each group is bundled by itself. Sharing code between groups would cut every process into dozens of small files. */
const groups = [
  { cli: 'src/ui/cli/main.ts', index: 'src/engine/index.ts', ...LOADED_LATE },
  { agent: 'src/engine/daemon/agent/main.ts' },
  { engine: 'src/engine/daemon/main.ts' },
  { guardian: 'src/engine/processes/guardian-main.ts' },
  { iterations: 'src/engine/telemetry/iterations/writer-main.ts' },
  { reader: 'src/engine/targets/http/reader-main.ts' },
  { recorder: 'src/engine/store/thread-main.ts' },
  { sampler: 'src/engine/telemetry/sampler/sampler-main.ts' },
  { simulator: 'src/engine/simulator/server-main.ts' },
  { tokenizer: 'src/engine/tokens/tokenizer-main.ts' },
];

const options = {
  outdir: 'dist',
  write: false,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  plugins: [fastInk, lazyStringWidth, requiredLibsql],
  // V8 checks a literal such as /\p{RGI_Emoji}/v as it parses the file, which is slow. This turns it into a call.
  supported: { 'regexp-set-notation': false },
  // Native addons find their binaries relative to their own package. Ink loads the last only to debug itself.
  external: ['koffi', 'libsql', 'zeromq', 'react-devtools-core'],
  // React's development build leaks memory. Fixing the choice here leaves the workers' NODE_ENV alone.
  define: { 'process.env.NODE_ENV': '"production"' },
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
};
const bundles = await Promise.all(groups.map((entryPoints) => build({ ...options, entryPoints })));
const outputFiles = bundles.flatMap((bundle) => bundle.outputFiles);

// As CommonJS, this runs before Node has even loaded its loader of ES modules.
const preload = await build({
  entryPoints: ['src/engine/daemon/preload.ts'],
  outfile: 'dist/engine-preload.cjs',
  write: false,
  format: 'cjs',
});
outputFiles.push(...preload.outputFiles);

// What report.html carries inside itself. uPlot's licence asks that its notice go with every copy.
const notice = `/*! uPlot\n${readFileSync('node_modules/uplot/LICENSE', 'utf8').replaceAll('\r', '')}\n*/`;
const page = await build({
  entryPoints: ['src/report-page/main.ts', 'src/report-page/page.css'].map((path) => ({
    in: path,
    out: 'report-page',
  })),
  outdir: 'dist',
  write: false,
  bundle: true,
  minifyWhitespace: true,
  minifyIdentifiers: true,
  format: 'iife',
  target: 'es2022',
  banner: { js: notice },
});
outputFiles.push(...page.outputFiles);

// Files are swapped in one by one, so that a running session can still start its processes during a rebuild.
mkdirSync('dist', { recursive: true });
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
const built = new Set(outputFiles.map(({ path }) => basename(path)));
for (const name of readdirSync('dist')) {
  if (name.endsWith('.js') && !built.has(name)) rmSync(join('dist', name), { force: true });
}

execFileSync('node_modules/.bin/tsc', ['--project', 'tsconfig.types.json'], { stdio: 'inherit' });
