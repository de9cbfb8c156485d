import type { EventSink } from '../protocol/events.js';
import type { Warning } from '../protocol/report.js';

/** Knows the model that is being measured: the one that the user named, or else the one that the servers list. */
export class ServedModel {
  constructor(
    public name: string | null,
    private readonly events: Pick<EventSink, 'event'>,
    private readonly warn: (warning: Warning) => void,
  ) {}

  readonly discovered = (model: string): void => {
    if (this.name !== null && this.name !== model)
      this.warn({ code: 'models_differ', message: `The servers have different models: ${this.name} and ${model}.` });
    if (this.name === null) this.events.event({ type: 'model', model });
    this.name ??= model;
  };
}
