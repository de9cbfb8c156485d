import { commandSpans, valueSpans } from '../secrets/command-words.js';
import { hookSpans, webhookSpans } from '../secrets/hook-command.js';
import { isSecret } from '../secrets/names.js';
import { type FoundSecret, messageRedactor, type TextRange, withSpansRedacted } from '../secrets/redactor.js';
import { isRecord } from '../util/values.js';
import type { Settings } from './options.js';

/** This many characters before a secret are kept, to recognise one that is too short on its own. */
const LEAD_LENGTH = 8;

export interface Secrets {
  /** The settings as they may be stored and shown. */
  settings: Settings;
  redact(text: string): string;
}

/** Finds the secrets in the settings, by the names that they are given and by their shapes. */
export function findSecrets(settings: Settings, env: NodeJS.ProcessEnv): Secrets {
  const found: FoundSecret[] = [];
  const hide = (text: string, spans: TextRange[], before = ''): string => {
    for (const [from, to] of spans)
      found.push({
        secret: text.slice(from, to),
        lead: (from === 0 ? before : text.slice(0, from)).slice(-LEAD_LENGTH),
      });
    return withSpansRedacted(text, spans);
  };
  const hideValue = (text: string): string => hide(text, valueSpans(text));
  const hideCommand = (words: string[]): string[] =>
    commandSpans(words).map((spans, index) => hide(words[index] ?? '', spans, words[index - 1]));
  const hideHook = (command?: string): string | undefined => command && hide(command, hookSpans(command));
  const hideFields = (fields: Record<string, unknown>): Record<string, unknown> =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, hideField(value, name)]));
  const hideField = (value: unknown, name: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => hideField(item, name));
    if (isRecord(value)) return hideFields(value);
    const text = String(value);
    if (isSecret(name, text)) return hide(text, [[0, text.length]], `${name}:`);
    return typeof value === 'string' ? hideValue(value) : value;
  };

  const variables = [settings['api-key-env'], ...(settings['header-env'] ?? []).map((entry) => entry.split('=')[1])];
  for (const variable of variables) found.push({ secret: env[variable ?? '']?.trim() ?? '' });
  // A worker may quote a variable that it inherits.
  for (const name of settings.env ?? []) if (env[name] !== undefined) hideValue(`${name}=${env[name]}`);
  const stored: Settings = {
    ...settings,
    command: settings.command && hideCommand(settings.command),
    launcher: settings.launcher && hideCommand(settings.launcher),
    'multi-node-args': settings['multi-node-args'] && hideCommand(settings['multi-node-args']),
    'follower-args': settings['follower-args'] && hideCommand(settings['follower-args']),
    env: settings.env?.map((entry) => hide(entry, [...valueSpans(entry), ...webhookSpans(entry)])),
    header: settings.header?.map(hideValue),
    url: settings.url?.map(hideValue),
    'metrics-url': settings['metrics-url']?.map(hideValue),
    'on-fail': hideHook(settings['on-fail']),
    'on-end': hideHook(settings['on-end']),
    'extra-body': settings['extra-body'] && hideFields(settings['extra-body']),
  };
  return { settings: stored, redact: messageRedactor(found) };
}
