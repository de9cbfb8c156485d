import { UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import type { Settings } from './options.js';
import { REDACTED } from './secrets.js';

/** These decide what is measured, so they may be given anew only to bring back a secret that was not stored. */
const FIXED = ['command', 'url', 'header', 'extra-body'] as const;

/** Checks that the flags of `continue` bring back every secret that was not stored, and change nothing that is fixed. */
export function checkGivenAnew(stored: Settings, anew: Settings): void {
  const missing = missingSecrets(stored, anew);
  if (missing.length > 0) {
    const list = new Intl.ListFormat('en').format(missing);
    throw new UsageError(`A secret in ${list} was not stored.\nGive ${list} again.`);
  }
  for (const key of FIXED) {
    if (anew[key] === undefined || isHidden(stored[key])) continue;
    if (JSON.stringify(anew[key]) === JSON.stringify(stored[key])) continue;
    throw new UsageError(
      `Changing ${flagFor(key)} would mix two different runs in one report.\nLeave it out, or start a new session.`,
    );
  }
}

/** Headers and the fields of a body add up with the stored ones, so each that was hidden must come back by name. */
function missingSecrets(stored: Settings, anew: Settings): string[] {
  const whole = (['command', 'launcher', 'url'] as const).filter((key) => isHidden(stored[key]) && !anew[key]);
  const given = [...(anew.header ?? []), ...(anew['header-env'] ?? [])].map((entry) => headerName(entry).toLowerCase());
  const headers = (stored.header ?? [])
    .filter(isHidden)
    .map(headerName)
    .filter((name) => !given.includes(name.toLowerCase()));
  const fields = Object.entries(stored['extra-body'] ?? {})
    .filter(([name, value]) => isHidden(value) && !Object.hasOwn(anew['extra-body'] ?? {}, name))
    .map(([name]) => name);
  const named = (flag: string, names: string[]): string[] =>
    names.length === 0 ? [] : [`${flag} (${oneLine(names.join(', '))})`];
  return [...whole.map(flagFor), ...named('--header', headers), ...named('--extra-body', fields)];
}

function isHidden(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(REDACTED);
}

function headerName(entry: string): string {
  return entry.split(/\s*[:=]/, 1)[0] ?? '';
}

function flagFor(key: string): string {
  return key === 'command' ? 'the command after --' : `--${key}`;
}
