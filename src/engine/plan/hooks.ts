import type { HooksPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { REDACTED } from '../secrets/redactor.js';
import type { Settings } from './options.js';

const HOOKS = ['on-fail', 'on-end'] as const;

/** A stored hook whose secret was redacted cannot run again. */
export function planHooks(settings: Settings): HooksPlan {
  const [onFail = null, onEnd = null] = HOOKS.map((name) => (lacksSecret(settings[name]) ? null : settings[name]));
  return { on_fail: onFail, on_end: onEnd };
}

/** This is not an error, because adding a job also reopens a session, and the job matters more than the notice. */
export function hookWarnings(settings: Settings): Warning[] {
  return HOOKS.filter((name) => lacksSecret(settings[name])).map((name) => ({
    code: 'hook_not_stored',
    message:
      `--${name} will not run, because its command held a secret or a URL's path, which was not stored.\n` +
      `Give --${name} to continue again, or keep the secret in a variable, as in: curl "$WEBHOOK"`,
  }));
}

function lacksSecret(command: string | undefined): boolean {
  return command?.includes(REDACTED) ?? false;
}
