import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { parseJson } from '../json.js';
import type { GetResponse } from './probe.js';

export interface WantedModel {
  /** In a grid, this changes with the configuration. */
  readonly name: string | null;
  /** The models that the rows ask for, if a column chooses them. */
  ofRows?: readonly string[];
  /** The workers' command loads this model, so their servers serve it under whatever name they list. */
  inCommand: boolean;
}

export class ServedModels {
  constructor(
    private readonly wanted: WantedModel,
    readonly listed: readonly string[] = [],
  ) {}

  /** vLLM answers 404 to any name but its `--served-model-name`. */
  get requestName(): string | null {
    const { name, inCommand } = this.wanted;
    return name === null || (inCommand && !this.lists(name)) ? (this.listed[0] ?? name) : name;
  }

  /** Returns a model that is asked for but not listed. A server that lists nothing may serve anything. */
  get missingModel(): string | undefined {
    const asked = this.wanted.ofRows ?? [this.requestName ?? ''];
    return this.listed.length > 0 ? asked.find((name) => !this.lists(name)) : undefined;
  }

  /** The rows choose their models and the server lists some of them, so a 404 is the fault of one row. */
  get servesSomeRows(): boolean {
    return this.wanted.ofRows?.some((name) => this.lists(name)) ?? false;
  }

  describe(): string {
    return oneLine(this.listed.join(', '), 400);
  }

  /** Ollama lists a model that has no tag with the tag `latest`. */
  private lists(name: string): boolean {
    return this.listed.includes(name) || this.listed.includes(`${name}:latest`);
  }
}

export function listedModels({ status, body }: GetResponse): string[] {
  const parsed = status === 200 ? parseJson(body) : null;
  const entries = isRecord(parsed) && Array.isArray(parsed.data) ? parsed.data.filter(isRecord) : [];
  return entries.map(({ id }) => id).filter((id) => typeof id === 'string');
}
