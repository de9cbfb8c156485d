import type { ReactElement } from 'react';
import { oneLine } from '../../../engine/util/text.js';
import { Paragraph, Styled } from './text.js';

/** Stands in for an answer from the engine that has not come, or has failed. */
export function Awaiting(props: {
  subject: string;
  failure: string | null | undefined;
  columns: number;
}): ReactElement {
  const { subject, failure, columns } = props;
  if (!failure) return <Styled as="dim">Reading {subject}…</Styled>;
  return <Paragraph as="warning" columns={columns}>{`Cannot read ${subject}: ${oneLine(failure)}`}</Paragraph>;
}
