import { LogReader } from '../../engine/logs/reader.js';
import { LogSource } from '../../engine/logs/source.js';
import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { hasEnded, type Snapshot, type WorkerView } from '../../engine/protocol/snapshot.js';
import { fileCause } from '../../engine/util/errors.js';
import { oneLine } from '../../engine/util/text.js';
import { patternOf } from '../text/typing.js';
import { Finder } from './finder.js';
import { anchorOf, INITIAL_LOG, type LogData, type LogState, NO_LOG, positionIn } from './state.js';

/** This many rows are kept on each side of the view's anchor, which is more than a tall pane and a page beyond it. */
const MARGIN_ROWS = 300;
/** How long reading goes on before progress is shown and the files are looked at again. */
const SLICE_MS = 150;
const REFRESH_MS = 100;

/** What is read for one choice of workers and filter. */
interface ReadTask {
  key: string;
  sources: LogSource[];
  reader: LogReader;
  finder: Finder | null;
  refreshedAtMs: number;
}

/** Keeps the rows around the view up to date. All reading is in the background, a small block at a time. */
export class LogFeed {
  /** This object is replaced and never changed, so React can tell a change by its identity. */
  data: LogData = NO_LOG;
  private state: LogState = INITIAL_LOG;
  private readTask: ReadTask | null = null;
  private due = false;
  private working = false;
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly onChange: () => void,
  ) {}

  update(snapshot: Snapshot | null, selected: WorkerView | undefined, state: LogState): void {
    if (this.closed || snapshot === null) return;
    const before = this.data;
    const chosen = state.merged ? snapshot.workers : selected ? [selected] : [];
    const workers = chosen.filter(({ remote }) => !remote).map(({ id }) => id);
    const scope = state.merged ? 'all workers' : oneLine(selected?.id ?? '');
    const key = JSON.stringify([scope, workers, state.filter]);
    const ofJobs = CAPABILITIES[snapshot.target].processPerSample;
    if (key !== this.readTask?.key) {
      const known = this.readTask?.sources ?? [];
      const sources = workers.map(
        (id) => known.find(({ worker }) => worker === id) ?? new LogSource(this.folder, id, ofJobs),
      );
      const pattern = patternOf(state.filter);
      const reader = new LogReader(sources, state.filter === '' ? null : (text) => pattern.test(text));
      this.readTask = { key, sources, reader, finder: null, refreshedAtMs: Number.NEGATIVE_INFINITY };
      const remote = chosen.length > 0 && workers.length === 0;
      const problem = remote
        ? `${oneLine(chosen[0]?.id ?? '')} is a server that benchtop did not start, so it has no log here.`
        : null;
      this.data = { ...NO_LOG, scope, workers, ofJobs, problem };
    }
    const ended = hasEnded(snapshot.state);
    if (ended !== this.data.ended) this.data = { ...this.data, ended };
    if (this.data !== before) this.onChange();
    this.due ||= state !== this.state || performance.now() - this.readTask.refreshedAtMs >= REFRESH_MS;
    this.state = state;
    if (this.due && !this.working) void this.work();
  }

  close(): void {
    this.closed = true;
    this.readTask = null;
  }

  private async work(): Promise<void> {
    this.working = true;
    while (this.due && this.readTask?.sources.length) {
      const { readTask } = this;
      this.due = false;
      const update = await this.read(readTask).catch(
        (error: unknown): Partial<LogData> => ({
          rows: [],
          reading: null,
          problem: `The log of ${this.data.scope} cannot be read: ${oneLine(fileCause(error))}.`,
        }),
      );
      if (readTask !== this.readTask || isSame(this.data, update)) continue;
      this.data = { ...this.data, ...update };
      this.onChange();
    }
    this.working = false;
  }

  private async read(readTask: ReadTask): Promise<Partial<LogData>> {
    const { state, data } = this;
    if (performance.now() - readTask.refreshedAtMs >= REFRESH_MS) {
      readTask.refreshedAtMs = performance.now();
      await Promise.all(readTask.sources.map((source) => source.refresh(data.ended)));
    }
    const seek = positionIn(state, data)?.seek;
    if (seek !== readTask.finder?.seek)
      readTask.finder = seek ? new Finder(seek, readTask.sources, state.filter) : null;
    const { finder, reader } = readTask;
    const searching = finder !== null && (await this.run(readTask, finder));
    const kept = data.search?.seek === seek && data.search?.result === finder?.result;
    const search = kept ? data.search : finder && { seek: finder.seek, result: finder.result };

    await reader.aim({ around: anchorOf(state, { ...data, search }), before: MARGIN_ROWS, after: MARGIN_ROWS });
    const unfinished = await this.run(readTask, reader);
    this.due ||= searching || unfinished;
    const excerpt = reader.excerpt();
    const update = { search, problem: null, loaded: true, reading: unfinished ? reader.shareRead : null };
    // Rows that are being read again stay meanwhile.
    return unfinished && excerpt.rows.length < data.rows.length && search === data.search
      ? update
      : { ...update, ...excerpt };
  }

  /** Returns whether there is more to do. */
  private async run(readTask: ReadTask, task: { step(): Promise<boolean> }): Promise<boolean> {
    const deadlineMs = performance.now() + SLICE_MS;
    while (await task.step()) if (readTask !== this.readTask || performance.now() > deadlineMs) return true;
    return false;
  }
}

function isSame(data: LogData, { rows = data.rows, ...rest }: Partial<LogData>): boolean {
  return (
    rows.length === data.rows.length &&
    rows.every((row, index) => row === data.rows[index]) &&
    Object.entries(rest).every(([key, value]) => data[key as keyof LogData] === value)
  );
}
