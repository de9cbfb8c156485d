// npm runs this after `npm ci`, before `npm pack`, and in its own clone when installing from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Without --install-links, npm links a global install from git to that clone, which it then deletes.
// With it, npm sometimes fails with ENOTEMPTY, so the advice is to pack the URL first.
const { npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (isGlobal === 'true' && copies !== 'true' && /\/_cacache\/tmp\/git-clone[^/]*$/.test(process.cwd())) {
  console.error(
    'To install benchtop globally from git, run: npm pack <the git URL> && npm install -g ./benchtop-*.tgz',
  );
  process.exit(1);
}

// A global install from git leaves that clone without its dependencies.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--include=dev', '--ignore-scripts', '--global=false', '--location=project'];
  execFileSync('npm', ['ci', ...flags], { stdio: 'inherit' });
}
await import('./build.js');
