import { oneLine } from '../../util/text.js';

/** The model that the user asked for. */
export interface WantedModel {
  /** `null` leaves the choice to the server's list. */
  name: string | null;
  /** The workers' command loads it, so it is what their servers serve, whatever they call it. */
  inCommand: boolean;
}

/** What one server lists at `/v1/models`, and the name by which requests ask it for the wanted model. */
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

  /** The server lists models, and the one that requests name is not among them. */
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
