import { Text, type TextProps } from 'ink';
import { Fragment, memo, type ReactElement, type ReactNode } from 'react';
import type { Phrase, Style } from '../../text/style.js';
import { wrapText } from '../../text/wrap.js';

const PROPS: Record<Style, TextProps> = {
  dim: { dimColor: true },
  bold: { bold: true },
  accent: { color: 'cyan' },
  good: { color: 'green' },
  warning: { color: 'yellow' },
  bad: { color: 'red' },
  inverse: { inverse: true },
  magenta: { color: 'magenta' },
  blue: { color: 'blueBright' },
};

interface StyledProps {
  as?: Style | null;
  children: ReactNode;
}

/** Text in one of the shared styles, on one row. If it is too long, it ends in an ellipsis. */
export function Styled({ as: style, children }: StyledProps): ReactElement {
  return (
    <Text wrap="truncate" {...(style && PROPS[style])}>
      {children}
    </Text>
  );
}

export type Inline = Phrase | ReactElement;

/** One text of many styles. Phrases are joined where their styles allow, since each `<Text>` costs time in every frame. */
export function Phrases({ of }: { of: Inline[] }): ReactElement {
  const joined: Inline[] = [];
  for (const part of of) {
    const last = joined.at(-1);
    if (last && 'text' in last && 'text' in part && (part.style === last.style || part.text.trim() === ''))
      joined[joined.length - 1] = { text: last.text + part.text, style: last.style };
    else joined.push(part);
  }
  return <Text wrap="truncate">{joined.map(drawPart)}</Text>;
}

function drawPart(part: Inline, index: number): ReactNode {
  if (!('text' in part)) return <Fragment key={index}>{part}</Fragment>;
  return part.style === null ? (
    part.text
  ) : (
    <Text key={index} {...PROPS[part.style]}>
      {part.text}
    </Text>
  );
}

export interface StatProps {
  label?: string;
  value: string;
  unit?: string;
  as?: Style | null;
}

/** A bright value between a dim label and a dim unit. A styled one is all in its style. */
export const Stat = memo(function Stat({ label, value, unit, as: style }: StatProps): ReactElement {
  if (style) return <Styled as={style}>{`${label ?? ''}${value}${unit ?? ''}`}</Styled>;
  return (
    <Text wrap="truncate">
      {label ? <Text dimColor>{label}</Text> : null}
      {value}
      {unit ? <Text dimColor>{unit}</Text> : null}
    </Text>
  );
});

/** A list in which a condition may leave a gap. */
export type StatList = readonly (StatProps | false | null | undefined)[];

export function present(stats: StatList): StatProps[] {
  return stats.flatMap((stat) => stat || []);
}

/** Fills a `<Row>` or a `<Flow>`. */
export function Stats({ of }: { of: StatList }): ReactNode {
  return of.map((stat, index) => stat && <Stat key={index} {...stat} />);
}

/** Anybody's text, of any length, cleaned and wrapped to `columns`. */
export function Paragraph({ as, columns, children }: { as?: Style; columns: number; children: string }): ReactElement {
  return <Styled as={as}>{wrapText(children, columns).join('\n')}</Styled>;
}
