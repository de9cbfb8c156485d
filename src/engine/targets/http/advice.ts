import type { SampleError } from '../../protocol/attempt.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import type { ServedModels } from './served-models.js';

export interface Attempted {
  plan: OpenAiPlan;
  models: ServedModels;
  /** The path that the request went to. */
  path: string;
}

/** What the user should change, if a server's answer points to a wrong flag. */
export function adviceFor({ kind }: SampleError, { plan, models, path }: Attempted): string | null {
  if (kind === 'http_401' || kind === 'http_403') {
    return plan.api_key_env === null
      ? 'If it needs an API key, put that in a variable and name the variable with --api-key-env.'
      : `Check the API key in ${plan.api_key_env}.`;
  }
  if (/^http_30\d$/.test(kind)) return 'Redirects are not followed: give the final address in --url.';
  if (kind !== 'http_404' && kind !== 'http_405') return null;
  return models.lacksModel
    ? `It serves ${models.describe()}. Name one with --model.`
    : `Check --url, --model and --api: the request went to ${path}.`;
}
