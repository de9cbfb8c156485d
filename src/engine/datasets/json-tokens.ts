import { none } from 'stream-chain/core';
import { jsonParser, type Token } from 'stream-json/core/parser.js';
import { messageOf } from '../util/errors.js';
import { BadRow } from './columns.js';

const SEGMENT_END = /[\n{}[\]]/g;

/** Runs stream-json's parser, and keeps track of the line and the depth of each token. */
export class JsonTokens {
  line = 1;
  /** How many arrays and objects enclose the current token. A bracket is outside its own array. */
  depth = 0;
  private readonly parse = jsonParser({ streamValues: false, jsonStreaming: true });

  constructor(private readonly onToken: (token: Token) => void) {}

  write(text: string): void {
    // The parser drops a write's tokens if it meets an error, so short writes tell the line and the row of the error.
    for (let start = 0, end = 0; start < text.length; start = end) {
      SEGMENT_END.lastIndex = start;
      end = SEGMENT_END.test(text) ? SEGMENT_END.lastIndex : text.length;
      this.feed(text.slice(start, end));
      if (text[end - 1] === '\n') this.line++;
    }
  }

  end(): void {
    // The parser is flushed with `none`, which its types leave out.
    this.feed(none as never);
  }

  private feed(segment: string): void {
    for (const token of this.tokensOf(segment)) {
      if (token.name === 'endObject' || token.name === 'endArray') this.depth--;
      this.onToken(token);
      if (token.name === 'startObject' || token.name === 'startArray') this.depth++;
    }
  }

  private tokensOf(segment: string): Token[] {
    try {
      const tokens = this.parse(segment);
      return tokens === none ? [] : tokens.values;
    } catch (error) {
      throw new BadRow(
        typeof segment === 'string'
          ? `not valid JSON (${messageOf(error)}).\nFix it there.`
          : 'not valid JSON: the file ends too early.\nIt may be incomplete: copy or write it again.',
      );
    }
  }
}
