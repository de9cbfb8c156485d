import { defineConfig } from 'vitest/config';

/** These files share their processes, because loading Ink for each would double their time. */
const COMPONENTS = 'test/ui/*/*.test.{ts,tsx}';

export default defineConfig({
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'isolated',
          include: ['test/**/*.test.{ts,tsx}'],
          exclude: ['test/real/**', 'test/gpu/**', 'test/cluster/**', COMPONENTS],
        },
      },
      { extends: true, test: { name: 'components', include: [COMPONENTS], isolate: false } },
    ],
    // Tests reach no outside host, and reading extra certificates doubles the start of every Node.js process.
    env: { HF_HUB_OFFLINE: '1', NODE_EXTRA_CA_CERTS: '' },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on child processes, so more files than cores run well together.
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
  },
});
