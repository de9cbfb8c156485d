import type { MetricPattern } from '../protocol/metrics.js';
import type { JobOutputPlan } from '../protocol/plan.js';
import { messageOf, UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { limitOr } from './load.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

const NAMED_REGEX = /^([\p{L}\p{N}_][\p{L}\p{N}_./@-]{0,63})=(.+)$/su;
const EXAMPLE = String.raw`--metric 'loss=loss=(\S+)'`;

/** Refuses the options that read jobs' output, for a session that has no jobs. */
export function refuseJobOutput(settings: Settings): void {
  const given = (['metric', 'stall'] as const).find((name) => settings[name] !== undefined);
  if (given === undefined) return;
  const instead = given === 'metric' ? 'A worker can print lines such as "[METRICS] loss:0.42"' : 'Use --timeout';
  throw new OptionError([given], `--${given} is for jobs, and this session sends requests.\n${instead} instead.`);
}

/** Plans what is read from the jobs' output. */
export function planJobOutput(settings: Settings): JobOutputPlan {
  const metrics = (settings.metric ?? []).map(parseMetric);
  const repeated = metrics.find(({ name }, index) => metrics.findIndex((each) => each.name === name) < index);
  if (repeated !== undefined)
    throw new UsageError(
      `--metric names ${repeated.name} twice.\nRename one, or join the two patterns with | to read both into one metric.`,
    );
  return { metrics, stall_ms: limitOr(settings.stall, null) };
}

function parseMetric(entry: string): MetricPattern {
  const [, name, regex] = NAMED_REGEX.exec(entry) ?? [];
  if (name === undefined || regex === undefined)
    throw new UsageError(
      `--metric takes NAME=REGEX, not "${oneLine(entry, 80)}".\n` +
        `A name has up to 64 letters, digits and _ . / @ -, as in: ${EXAMPLE}`,
    );
  // Python writes a named group in this way.
  const source = regex.replaceAll(/(?<!\\)\(\?P</g, '(?<');
  try {
    new RegExp(source);
  } catch (error) {
    const cause = messageOf(error).replace(/^.*: /s, '').toLowerCase();
    throw new UsageError(
      `--metric ${name} has an invalid regular expression, "${oneLine(regex, 80)}": ${oneLine(cause)}.\n` +
        `Use JavaScript's syntax inside single quotes, as in: ${EXAMPLE}`,
    );
  }
  return { name, regex: source };
}
