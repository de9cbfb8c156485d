import { OPTIONS, type OptionName } from '../../../engine/plan/options.js';
import { durationOrNone } from '../../../engine/util/schemas.js';
import { type Completions, type Flag, switchFlag } from '../command.js';

export const JSON_FLAG = switchFlag('print JSON');
export const FORCE = switchFlag("act on another host's unfinished session, if you know that it is over");

/** These take a name or a path. */
const MAY_BE_PATHS: OptionName[] = ['model', 'tokenizer', 'launcher'];

/** Builds the flags for the options of `run` that `offered` accepts. */
export function optionFlags(offered: (name: OptionName) => boolean = () => true): Record<string, Flag> {
  const names = (Object.keys(OPTIONS) as OptionName[]).filter(offered);
  return Object.fromEntries(
    names.map((name) => {
      const { group, value, help } = OPTIONS[name];
      return [name, { group, value, help, offer: optionOffer(name) }];
    }),
  );
}

export function optionOffer(name: OptionName): Completions {
  const { value, schema } = OPTIONS[name];
  if (value === null) return ['true', 'false'];
  if (value === 'FILE' || MAY_BE_PATHS.includes(name)) return 'files';
  if (value === 'DIR') return 'folders';
  return schema === durationOrNone ? ['none'] : value.split('|').filter((word) => /^[a-z]+$/.test(word));
}
