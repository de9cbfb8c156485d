import { oneLine } from '../../util/text.js';

export interface WantedModel {
  name: string | null;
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

  get lacksModel(): boolean {
    return this.listed.length > 0 && !this.lists(this.requestName ?? '');
  }

  describe(): string {
    return oneLine(this.listed.join(', '), 400);
  }

  /** Ollama lists a model that has no tag with the tag `latest`. */
  private lists(name: string): boolean {
    return this.listed.includes(name) || this.listed.includes(`${name}:latest`);
  }
}
