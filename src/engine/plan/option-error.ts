import { UsageError } from '../util/errors.js';
import type { OptionName } from './options.js';

/** Options that cannot be used together as they are. Leaving out one of `options` may resolve it. */
export class OptionError extends UsageError {
  constructor(
    readonly options: OptionName[],
    message: string,
  ) {
    super(message);
  }
}

export function conflictError(name: OptionName, rival: OptionName): OptionError {
  return new OptionError([name, rival], `--${name} and --${rival} do not go together. Leave out one of them.`);
}

/** Says that an option needs `needed`, or else one of the `others`. */
export function noEffectError(name: OptionName, needed: OptionName, ...others: OptionName[]): OptionError {
  const flags = [needed, ...others].map((each) => `--${each}`).join(' or ');
  const which = others.length === 0 ? 'that' : 'one of them';
  return new OptionError([name, needed], `--${name} has no effect without ${flags}. Add ${which}, or leave it out.`);
}
