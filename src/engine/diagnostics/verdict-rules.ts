import type { Bottleneck } from '../protocol/report.js';

/** Minimum number of polls or readings before a verdict. */
export const MIN_POLLS = 3;
/** A sign that shows for this share of a stage is evidence. */
export const MOSTLY = 0.6;
/** A sign that shows for no more than this share of a stage is noise. */
export const SELDOM = 0.2;

export interface Limit {
  kind: Bottleneck['kind'];
  /** The evidence and the advice, starting in lower case. */
  reason: string;
}
