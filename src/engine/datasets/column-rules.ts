import { withTextParts } from './conversation.js';
import { IMAGE_COLUMNS } from './images.js';
import { type LengthColumn, REQUEST_LENGTH_COLUMNS } from './lengths.js';
import { REQUEST_FIELDS, type RequestField } from './request-fields.js';
import { TRACE_FORMATS, type TraceFormat } from './traces.js';

/** Which columns beside the prompt go into a request, and how their values are read. */
export interface ColumnRules {
  system: readonly string[];
  images: readonly string[];
  traces: readonly TraceFormat[];
  /** The first of these that a row has gives the length of its reply. */
  lengths: readonly LengthColumn[];
  /** The request's fields, by name, that a row with a conversation or with a plain prompt may fill. */
  fields(isConversation: boolean): Record<string, RequestField>;
  /** Converts the parts of a message's content to the chat API's form. */
  parts: typeof withTextParts;
}

export const COLUMN_RULES: ColumnRules = {
  system: ['system', 'system_prompt', 'system_message', 'system_instruction'],
  images: IMAGE_COLUMNS,
  traces: TRACE_FORMATS,
  lengths: [
    ...REQUEST_LENGTH_COLUMNS,
    ...['output_tokens_count', 'completion_tokens_count', 'expected_output_len'].map((name) => ({ name, exact: true })),
    ...['max_output_tokens', 'max_new_tokens'].map((name) => ({ name, exact: false })),
  ],
  fields: () => REQUEST_FIELDS,
  parts: withTextParts,
};
