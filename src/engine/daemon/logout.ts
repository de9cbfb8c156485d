import { join } from 'node:path';
import type { Warning } from '../protocol/report.js';
import { listFolder, readText, systemPath } from '../util/system-files.js';

const DROP_IN_FOLDERS = ['usr/lib', 'run', 'etc'].map((prefix) => `/${prefix}/systemd/logind.conf.d`);

/** Returns a warning if systemd-logind will end this process when the user logs out. */
export function logoutWarning(user: string): Warning | null {
  if (!/\/session-\w+\.scope/.test(readText(systemPath('/proc/self/cgroup')) ?? '')) return null;
  const dropIns = DROP_IN_FOLDERS.map(systemPath).flatMap((folder) =>
    (listFolder(folder) ?? []).sort().flatMap((name) => (name.endsWith('.conf') ? join(folder, name) : [])),
  );
  const text = [systemPath('/etc/systemd/logind.conf'), ...dropIns].map(readText).join('\n');
  const setting = (name: string): string[] | undefined =>
    [...text.matchAll(new RegExp(`^\\s*${name}\\s*=(.*)$`, 'gm'))].at(-1)?.[1]?.split(/\s+/).filter(Boolean);
  const only = setting('KillOnlyUsers') ?? [];
  const kills =
    only.length > 0 ? only.includes(user) : /^(yes|true|on|1)$/i.test(setting('KillUserProcesses')?.[0] ?? '');
  if (!kills || (setting('KillExcludeUsers') ?? ['root']).includes(user)) return null;
  const message =
    'This machine ends your processes at logout (KillUserProcesses), the session too. ' +
    'To keep it, run `loginctl enable-linger` and start it with `systemd-run --user --scope benchtop …`.';
  return { code: 'ends_at_logout', message };
}
