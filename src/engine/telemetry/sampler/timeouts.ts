/** How long the sampler waits for each thing. */
export const TIMEOUTS = {
  /** For the first listing: until the driver has started, and in all, since some cards may hang. */
  inventoryMs: 6000,
  listingMs: 30_000,
  // Without persistence mode, a healthy driver takes seconds for each card that it wakes.
  startMs: 60_000,
  /** The least for a driver that has started before. */
  restartMs: 5000,
  wakeMs: 10_000,
  hangMs: 3000,
  probeMs: 1500,
  firstBackoffMs: 500,
  maxBackoffMs: 30_000,
  firstRetryMs: 2000,
  maxRetryMs: 600_000,
};
