// The schemas of option values. Each accepts both the text of a command line and the values of YAML or of a program.
import * as v from 'valibot';
import { asNumber, type IntegerRange, isRecord } from './values.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const A_DURATION = 'a duration such as 500ms, 30s, 5m or 2h';

/** `expected` completes the sentence "--flag takes …". */
export type Schema<T = unknown> = v.GenericSchema<unknown, T> & { expected: string };

export function described<T>(expected: string, schema: v.GenericSchema<unknown, T>): Schema<T> {
  return { ...schema, expected };
}

/** Returns the parsed value, or `undefined` if it does not fit the schema. */
export function read<T>(schema: v.GenericSchema<unknown, T>, value: unknown): T | undefined {
  const { success, output } = v.safeParse(schema, value);
  return success ? (output as T) : undefined;
}

const scalar: v.GenericSchema<unknown, string> = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.toString());
const word = v.pipe(scalar, v.trim(), v.toLowerCase());
export const number = v.pipe(v.unknown(), v.transform(asNumber), v.number());
const list = v.pipe(
  v.unknown(),
  v.transform((value) => [value].flat()),
  v.array(scalar),
);
/** A list whose items may also be joined with commas. */
export const commaList = v.pipe(
  list,
  v.transform((items) => items.flatMap((item) => item.split(','))),
  v.nonEmpty(),
);

export const text = described('some text', v.pipe(scalar, v.nonEmpty()));
export const textList = described('text, or a list of texts', list);
export const positiveNumber = described('a number above 0', v.pipe(number, v.gtValue(0)));

export const toggle = described(
  'true or false',
  v.pipe(word, v.parseBoolean({ truthy: ['true', 'yes', 'on'], falsy: ['false', 'no', 'off'] })),
);

export function oneOf<const T extends string>(...choices: T[]): Schema<T> {
  return described(`one of ${choices.join(', ')}`, v.pipe(word, v.picklist(choices)));
}

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): Schema<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return described(`a whole number ${range}`, v.pipe(number, v.integer(), v.minValue(least), v.maxValue(most)));
}

export function integerRange(most: number): Schema<IntegerRange> {
  const end = wholeNumber(1, most);
  const range = v.pipe(
    word,
    v.transform((written): unknown => written.split(/\.\.|-/)),
    v.strictTuple([end, end]),
    v.check(([from, to]) => from <= to),
    v.transform(([from, to]): IntegerRange => (from === to ? from : [from, to])),
  );
  return described(`${end.expected}, or a range such as 100..200`, v.union([end, range]));
}

const pixels = wholeNumber(1, 8192);
export const imageSize = described(
  'a width and a height of at most 8192 pixels, such as 1024x768',
  v.pipe(
    word,
    v.transform((written): unknown => written.split('x')),
    v.strictTuple([pixels, pixels]),
  ),
);

const percentage = v.pipe(
  word,
  v.endsWith('%'),
  v.transform((written) => (asNumber(written.slice(0, -1)) ?? -1) / 100),
);
export const fraction = described(
  'a share such as 5% or 0.05',
  v.pipe(v.union([number, percentage]), v.minValue(0), v.maxValue(1)),
);

const seconds = v.pipe(
  number,
  v.transform((count) => count * 1000),
);
const withUnits = v.pipe(
  word,
  v.regex(/^(\d+(\.\d+)?\s*(ms|[smhd])\s*)+$/),
  v.transform((written) =>
    [...written.matchAll(/([\d.]+)\s*(ms|[smhd])/g)].reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
      0,
    ),
  ),
);
const milliseconds = v.union([seconds, withUnits]);
const none = v.pipe(
  oneOf('none'),
  v.transform(() => null),
);

/** Durations are parsed to milliseconds, and `none` to `null`. */
export const duration = described(A_DURATION, v.pipe(milliseconds, v.gtValue(0)));
export const durationOrZero = described(`${A_DURATION}, or 0`, v.pipe(milliseconds, v.minValue(0)));
export const durationOrNone = described(`${A_DURATION}, or none`, v.union([none, duration]));

/** A bare number is a count, so a time needs its unit. */
export const countOrDuration = described(
  'a whole number, or a time with a unit such as 30s',
  v.union([
    wholeNumber(0),
    v.pipe(
      withUnits,
      v.transform((ms) => ({ ms })),
    ),
  ]),
);

/** The result is the least and the most, in milliseconds. */
export const durationRange = described(
  `${A_DURATION}, or a range such as 1s..5s`,
  v.pipe(
    word,
    v.transform((written): unknown => (written.includes('..') ? written.split('..') : [written, written])),
    v.strictTuple([durationOrZero, durationOrZero]),
    v.check(([least, most]) => least <= most),
  ),
);

const SHELL_WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
const commandLine = v.pipe(
  v.string(),
  v.check((line) => line.replace(SHELL_WORD, '').trim() === ''),
  v.transform((line) => (line.match(SHELL_WORD) ?? []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))),
);

/** A list of words, or one text that is split at the spaces outside quotes. */
export const words = described(
  'a command with its quotes closed',
  v.lazy((value) => (typeof value === 'string' ? commandLine : list)),
);

/** A list of `name<separator>value`, which a preset may also write as a mapping. */
export function pairs(separator: string, form: string, pattern: RegExp): Schema<string[]> {
  const entryOf = ([name, item]: [string, unknown]): string | undefined => {
    if (item === null) return name;
    const written = read(scalar, item);
    return written === undefined ? undefined : name + separator + written;
  };
  const entriesOf = (value: unknown): unknown => (isRecord(value) ? Object.entries(value).map(entryOf) : value);
  return described(
    `the form ${form}`,
    v.pipe(
      v.unknown(),
      v.transform(entriesOf),
      list,
      v.everyItem((entry) => pattern.test(entry)),
    ),
  );
}

/** Expands a range such as `0-3`. Anything else is left for the schema to judge. */
function gpuRange(item: string): string[] {
  const [, first, last] = /^(\d{1,3})(?:-|\.\.)(\d{1,3})$/.exec(item) ?? [];
  const length = Number(last) - Number(first) + 1;
  return length > 0 ? Array.from({ length }, (_, step) => String(Number(first) + step)) : [item];
}

const gpuIds = v.pipe(
  commaList,
  v.transform((items) => items.flatMap((item) => gpuRange(item.trim()))),
  v.array(v.pipe(v.string(), v.digits(), v.toNumber())),
  v.check((ids) => new Set(ids).size === ids.length),
);
export const gpuList = described(
  'different GPU numbers such as 0,1 or 0-3, or free, or all',
  v.union([v.picklist(['free', 'all']), gpuIds]),
);

export const hostList = described(
  'different machines such as gpu1,gpu2',
  v.pipe(
    commaList,
    v.mapItems((item) => item.trim()),
    v.everyItem((name) => /^\w[\w.@:-]*$/.test(name)),
    v.check((names) => new Set(names).size === names.length),
  ),
);

const MIB_PER_UNIT: Record<string, number> = { m: 1, g: 1024 };

/** The result is in MiB. As in nvidia-smi and Slurm, G and GB both mean GiB. */
export const memorySize = described(
  'a size such as 10G or 500M',
  v.pipe(
    word,
    v.transform((size) => {
      const [, amount, unit = ''] = /^(\d*\.?\d+) ?([mg])(?:i?b)?$/i.exec(size) ?? [];
      return Math.ceil(Number(amount) * (MIB_PER_UNIT[unit.toLowerCase()] ?? Number.NaN));
    }),
    v.number(),
    v.minValue(1),
  ),
);

/** Also accepts the name of a column in braces, from which each job takes its own value. */
export function orColumn(schema: Schema<number>): Schema<number | { column: string }> {
  const column = v.pipe(
    word,
    v.regex(/^\{[^{}]+\}$/),
    v.transform((name) => ({ column: name.slice(1, -1).replace(/^row\./, '') })),
  );
  return described(`${schema.expected}, or a column in braces`, v.union([column, schema]));
}

const object = v.custom<Record<string, unknown>>(isRecord);
export const jsonObject = described(
  `a JSON object such as '{"temperature": 0}'`,
  v.union([object, v.pipe(v.string(), v.parseJson(), object)]),
);

export const encoding = described(
  'an encoding such as utf-8, utf-16 or windows-1250',
  v.pipe(word, v.check(isEncoding)),
);

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}
