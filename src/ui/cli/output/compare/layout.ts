import { cellsOf } from '../../../text/cells.js';
import { wrapCell } from '../wrap.js';

/** Sentences and settings wrap at this width, also in a wider terminal or a pipe. */
export const TEXT_WIDTH = 100;

/** Wraps each line that is too long. Its further rows are indented below the first. */
export function sentences(lines: string[], terminalWidth: number): string[] {
  const width = Math.min(terminalWidth, TEXT_WIDTH);
  return lines.flatMap((line) => {
    if (cellsOf(line) <= width) return line;
    const indent = ' '.repeat(line.length - line.trimStart().length);
    return wrapCell(line.trimStart(), width - indent.length - 2).map(
      (part, at) => indent + (at === 0 ? part : `  ${part}`),
    );
  });
}

/** Puts an empty line between the sections that have any text. */
export function joinSections(sections: string[][]): string {
  return sections
    .map((lines) => lines.filter((line) => line !== '').join('\n'))
    .filter((section) => section !== '')
    .join('\n\n');
}
