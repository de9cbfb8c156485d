import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** This folder holds the user's settings and presets. */
export function configHome(): string {
  return homeFolder('XDG_CONFIG_HOME', '.config');
}

/** This folder holds a folder for each session, or a link if the session has a `--report-dir`. */
export function sessionsHome(): string {
  return join(homeFolder('XDG_STATE_HOME', '.local/state'), 'sessions');
}

function homeFolder(xdgVariable: string, fallback: string): string {
  const { BENCHTOP_HOME: own, [xdgVariable]: xdg } = process.env;
  return own ? resolve(own) : join(xdg?.startsWith('/') ? xdg : join(homedir(), fallback), 'benchtop');
}
