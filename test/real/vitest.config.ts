import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real/**/*.test.ts'],
    globalSetup: 'test/real/find-servers.ts',
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // llama-server takes every core it can get.
    fileParallelism: false,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
  },
});
