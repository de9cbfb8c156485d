import { API_TRAITS } from '../protocol/apis.js';
import { asMessages, type Row } from '../protocol/dataset.js';
import type { ApiName } from '../protocol/plan.js';
import { stringifyExact } from '../util/json-exact.js';
import type { ColumnRules } from './column-rules.js';
import { columnKey, isEmpty, type OnOmission, unusableValue } from './columns.js';
import type { Message } from './conversation.js';
import { imagesIn, withImages } from './images.js';
import { isTokenIds } from './token-ids.js';

/** In Alpaca and Dolly, these columns hold the context of an instruction or a question. */
const CONTEXT_COLUMNS = ['input', 'context'];

export interface Prompt {
  input: string | Message[] | number[];
  column: string;
  /** The user chose the column, so no other column adds text to the prompt. */
  isNamed: boolean;
  api: ApiName;
}

/** The columns beside the prompt that belong in its request. */
export class RequestColumns {
  /** Maps the `columnKey` of each such column to its name. */
  readonly names: Map<string, string>;
  /** The field of the request that each column has filled. */
  readonly fieldColumns = new Map<string, string>();

  constructor(
    private readonly rules: ColumnRules,
    private readonly imageFolder: string,
  ) {
    const names = [...CONTEXT_COLUMNS, ...rules.system, ...rules.images, ...Object.keys(rules.fields(true))];
    this.names = new Map(names.map((name) => [columnKey(name), name]));
  }

  /** Adds the columns to a prompt. `used` describes each column that was added. */
  add(prompt: Prompt, record: Record<string, unknown>, note: OnOmission): { row: Row; used: Map<string, string> } {
    const { input, column, isNamed, api } = prompt;
    const used = new Map<string, string>();
    const body: Record<string, unknown> = {};
    const fields = this.rules.fields(Array.isArray(input));
    const takesContext = !isNamed && ['instruction', 'question'].includes(columnKey(column));
    const opening = typeof input !== 'string' && !isTokenIds(input) && input[0]?.role === 'system' ? input[0] : null;
    const images: string[] = [];
    let asked = input;
    let system: string | null = null;
    for (const [other, cell] of Object.entries(record)) {
      const name = this.names.get(columnKey(other));
      if (name === undefined || other === column) continue;
      const field = fields[name];
      if (isEmpty(cell) && !(field?.takesLineBreak && String(cell).includes('\n'))) continue;
      if (CONTEXT_COLUMNS.includes(name) && takesContext && typeof asked === 'string') {
        asked += `\n\n${typeof cell === 'string' ? cell : stringifyExact(cell)}`;
        used.set(other, `followed by "${other}"`);
      } else if (this.rules.system.includes(name) && !isNamed && !isTokenIds(input)) {
        if (typeof cell !== 'string') note(unusableValue(other, cell, 'text'));
        else if (opening === null && system === null) {
          system = cell;
          used.set(other, `system prompts in "${other}"`);
        } else if (cell !== (system ?? opening?.content))
          note(unusableValue(other, cell, "the row's only system prompt"));
      } else if (this.rules.images.includes(name) && API_TRAITS[api].takesMessages) {
        const urls = imagesIn(cell, this.imageFolder);
        if (urls === undefined) note(unusableValue(other, cell, 'the path or URL of an image'));
        else used.set(other, `images in "${other}"`);
        images.push(...(urls ?? []));
      } else if (field !== undefined && (API_TRAITS[api].takesMessages || !field.needsChat)) {
        const value = field.read(cell);
        if (value === undefined) note(unusableValue(other, cell, field.expected));
        else if (value !== null) {
          body[name] = value;
          used.set(other, `with "${other}"`);
          this.fieldColumns.set(other, name);
        }
      }
    }
    const text = system === null ? asked : afterSystem(system, asked, api);
    const row = { input: images.length === 0 ? text : withImages(text, images) };
    return { row: Object.keys(body).length === 0 ? row : { ...row, body }, used };
  }
}

function afterSystem(content: string, input: Prompt['input'], api: Prompt['api']): Row['input'] {
  if (api === 'completions') return `${content}\n\n${input}`;
  return [{ role: 'system', content }, ...asMessages(input)];
}
