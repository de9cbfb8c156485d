export interface RateUnit {
  /** The unit's length in seconds. */
  scale: number;
  unit: 's' | 'min' | 'h';
}

/** The shortest unit of time in which at least one sample ends. */
export function rateUnit(perSecond: number | null): RateUnit {
  if (!perSecond || perSecond >= 1) return { scale: 1, unit: 's' };
  return perSecond < 1 / 60 ? { scale: 3600, unit: 'h' } : { scale: 60, unit: 'min' };
}
