import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logoutWarning } from '../../../src/engine/daemon/logout.js';
import { Box } from '../../support/box.js';

test.each([
  ['KillUserProcesses=yes', 'session-4.scope', 'ends_at_logout'],
  ['#KillUserProcesses=yes', 'session-4.scope', undefined],
  ['KillUserProcesses=yes\nKillExcludeUsers=root someone', 'session-4.scope', undefined],
  ['KillUserProcesses=yes', 'user@1000.service/run-1.scope', undefined],
])('%j in %s', (config, cgroup, code) => {
  const box = new Box();
  for (const folder of ['proc/self', 'etc/systemd']) mkdirSync(join(box.dir, folder), { recursive: true });
  box.write('proc/self/cgroup', `0::/user.slice/${cgroup}\n`);
  box.write('etc/systemd/logind.conf', `[Login]\n${config}\n`);
  vi.stubEnv('BENCHTOP_TEST_ROOT', box.dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(logoutWarning('someone')?.code).toBe(code);
});
