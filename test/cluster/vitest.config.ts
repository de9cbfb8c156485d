import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/cluster/**/*.test.ts'],
    globalSetup: ['test/real/find-servers.ts', 'test/cluster/find-torch.ts'],
    env: { NODE_EXTRA_CA_CERTS: '' },
    testTimeout: 240_000,
    hookTimeout: 60_000,
    // Each test has a cluster of its own, and several mostly wait for a time limit.
    maxWorkers: 8,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 100 } },
  },
});
