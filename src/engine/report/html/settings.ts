import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OPTIONS, type Settings } from '../../plan/options.js';
import { FILES } from '../../protocol/session-folder.js';
import { shellWords } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { definitions, type HtmlContent, html, section } from './markup.js';

const VALUE_LENGTH = 2000;
const VALUES_SHOWN = 200;

/** Shows `runtime_settings.json`, if the folder has it. Its secrets are already redacted. */
export async function settings(folder: string): Promise<HtmlContent> {
  const stored: unknown = await readFile(join(folder, FILES.settings), 'utf8')
    .then(JSON.parse)
    .catch(() => null);
  if (!isRecord(stored)) return null;
  const group = (title: string, value: unknown, open: boolean): HtmlContent => {
    const list = definitions(flatten('', value).slice(0, VALUES_SHOWN));
    return (
      list && html`<details class="settings"${open && html` open`}><summary><b>${title}</b></summary>${list}</details>`
    );
  };
  return section('Settings', [
    group('As given', isRecord(stored.start) ? asFlags(stored.start.settings) : null, true),
    group('Machine', stored.machine, false),
    group('With every default', withoutConfigs(stored.plan), false),
  ]);
}

/** The ranking lists a grid's configurations, which here would crowd out every other setting. */
function withoutConfigs(plan: unknown): unknown {
  return isRecord(plan) && isRecord(plan.grid) ? { ...plan, grid: { ...plan.grid, configs: null } } : plan;
}

function asFlags(given: unknown): unknown {
  if (!isRecord(given)) return null;
  const { slo, sweep, 'find-max': search, ramp } = given as Settings;
  const typed: Record<string, unknown> = {
    ...given,
    slo: slo?.map(({ text }) => text).join(','),
    sweep: sweep && `${sweep.knob}=${sweep.levels.join(',')}`,
    'find-max': search && `${search.knob}=${search.low}..${search.high}`,
    ramp: ramp && `${ramp.knob}=${ramp.low}..${ramp.high}`,
  };
  const flags = Object.entries(OPTIONS).map(([name, { value: form }]) => {
    const value = typed[name];
    if (form !== 'TIME' || value === undefined) return [`--${name}`, value];
    return [`--${name}`, typeof value === 'number' ? `${value / 1000}s` : 'none'];
  });
  return { command: given.command, ...Object.fromEntries(flags) };
}

function flatten(path: string, value: unknown): [string, string][] {
  if (value === null || value === undefined || (Array.isArray(value) && value.length === 0)) return [];
  if (isRecord(value) || (Array.isArray(value) && value.every(isRecord)))
    return Object.entries(value).flatMap(([key, each]) => flatten(path === '' ? key : `${path}.${key}`, each));
  const words = Array.isArray(value) && value.every((each) => typeof each === 'string');
  const text = words ? shellWords(value) : typeof value === 'string' ? value : JSON.stringify(value);
  return [[path, text.length > VALUE_LENGTH ? `${text.slice(0, VALUE_LENGTH)}…` : text]];
}
