/** A job's activity is reported at most this often, and up to this late. */
export const ACTIVITY_MS = 500;

/** tqdm draws ` 61%|██████▏   | 61/100`. */
const BAR_START = Buffer.from('%|');

/** Notices that a job prints, and how far its tqdm bar is. A job that ends quickly causes no report. */
export class ActivityMeter {
  private percent: number | null = null;
  private timer: NodeJS.Timeout | undefined;

  /** Without `reportsAll`, only a new percentage is reported. */
  constructor(
    private readonly reportsAll: boolean,
    private readonly report: (percent: number | null) => void,
  ) {}

  watch(chunk: Buffer): void {
    const percent = lastPercentIn(chunk) ?? this.percent;
    if (percent === this.percent && !this.reportsAll) return;
    this.percent = percent;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.report(this.percent);
    }, ACTIVITY_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}

/** tqdm pads its percentage to three characters, which tells it from a cell of a table and from a number cut in two. */
function lastPercentIn(chunk: Buffer): number | null {
  const end = chunk.includes(BAR_START) ? chunk.lastIndexOf(BAR_START) : -1;
  const text = end < 0 ? '' : chunk.toString('latin1', Math.max(0, end - 3), end);
  return /^( {2}\d| \d\d|100)$/.test(text) ? Number(text) : null;
}
