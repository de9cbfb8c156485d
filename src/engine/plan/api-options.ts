import { API_TRAITS, type ApiTraits } from '../protocol/apis.js';
import { API_NAMES, type ApiName } from '../protocol/plan.js';
import { OptionError } from './option-error.js';
import type { OptionName, Settings } from './options.js';

/** The options that need an API with each trait. */
const NEEDED_BY: [keyof ApiTraits, OptionName[]][] = [
  ['generates', ['max-tokens', 'output-tokens', 'ignore-eos', 'no-stream', 'block-size']],
  ['takesBatches', ['batch-size']],
  ['takesMessages', ['images', 'image-size', 'multi-turn', 'turns', 'think-time']],
];

/** Lists the options that make no sense for the API. */
export function inapplicableTo(api: ApiName): OptionName[] {
  return NEEDED_BY.flatMap(([trait, names]) => (API_TRAITS[api][trait] ? [] : names));
}

/** Refuses the options that make no sense for the API. */
export function checkApiOptions(settings: Settings, api: ApiName): void {
  const traits = API_TRAITS[api];
  for (const [trait, names] of NEEDED_BY) {
    const option = traits[trait] ? undefined : names.find((name) => settings[name]);
    if (option === undefined) continue;
    const others = API_NAMES.filter((name) => API_TRAITS[name][trait]).join(', ');
    throw new OptionError(
      [option, 'api'],
      `--${option} does nothing with the ${api} API.\nLeave it out, or set --api to one of: ${others}.`,
    );
  }
  const streamed = traits.generates ? undefined : settings.slo?.find(({ figure }) => figure !== 'latency');
  if (streamed)
    throw new OptionError(
      ['slo', 'api'],
      `The ${api} API has no ${streamed.figure.toUpperCase()}, so --slo ${streamed.text} cannot be judged. Bound latency instead.`,
    );
}
