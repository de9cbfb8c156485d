import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Control, SessionHandle } from '../../engine/protocol/control.js';
import type { Report } from '../../engine/protocol/report.js';
import { FILES } from '../../engine/protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { messageOf } from '../../engine/util/errors.js';
import { LogFeed } from '../logs/feed.js';
import { layoutOf, needsOf, sizeOf } from '../screens/layout.js';
import { themeOf } from '../terminal/theme.js';
import { LoadDebouncer, type WantedLoad } from './load-debouncer.js';
import { Notices } from './notices.js';
import { QueryCache } from './query-cache.js';
import { SnapshotFeed } from './snapshot-feed.js';
import {
  type DashboardOptions,
  initialUi,
  isLoaded,
  type Size,
  sampleNoun,
  selectedWorker,
  type UiState,
  type View,
} from './view.js';

const POLL_MS = 250;

/** The effects of one key press. */
export interface StateChange {
  ui?: Partial<UiState>;
  control?: Control;
  /** The control is dropped if this step of the sweep or search has ended. */
  step?: number;
  /** The load is sent once the key presses stop. */
  load?: WantedLoad;
  /** Why the key cannot act. */
  refusal?: string;
  detach?: true;
}

export interface StoreEvents {
  onChange(): void;
  onLeave(how: 'ended' | 'detached'): void;
}

/** Keeps the view of one session current, and sends controls to it. Nothing here waits for the engine. */
export class Store {
  private ui: UiState;
  /** The terminal's last known size, which decides what is fetched. */
  private size: Size | null = null;
  private report: Report | null = null;
  private closed = false;
  private readonly ascii = themeOf().ascii;
  private readonly notices = new Notices();
  private readonly loadDebouncer = new LoadDebouncer((load) => this.sendLoad(load));
  private readonly feed: SnapshotFeed;
  private readonly queries: QueryCache;
  private readonly logs: LogFeed;
  private readonly timer = setInterval(() => this.tick(), POLL_MS);

  constructor(
    private readonly session: SessionHandle,
    private readonly options: DashboardOptions,
    private readonly events: StoreEvents,
  ) {
    this.ui = initialUi(options);
    this.logs = new LogFeed(session.folder, () => this.changed());
    this.queries = new QueryCache(
      async (query) => session.inspect(query),
      () => this.changed(),
    );
    this.feed = new SnapshotFeed(session, (snapshot) => this.take(snapshot));
    this.feed.poll();
  }

  view(size: Size): View {
    this.size = size;
    return {
      options: this.options,
      size,
      ascii: this.ascii,
      ui: this.ui,
      snapshot: this.feed.latest,
      silence: this.feed.silence,
      answers: this.queries.answers,
      report: this.report,
      log: this.logs.data,
      notice: this.notices.current,
      wantedLoad: this.loadDebouncer.wanted,
    };
  }

  apply({ ui, control, step, load, refusal, detach }: StateChange): void {
    if (this.closed) return;
    this.ui = { ...this.ui, ...ui };
    if (refusal !== undefined) this.notices.show('refused', refusal);
    else if (ui !== undefined || load !== undefined) this.notices.dropRefusal();
    if (control !== undefined) void this.send(control, step);
    if (load !== undefined) this.loadDebouncer.turn(load);
    if (detach) this.leave();
    this.changed();
  }

  close(): void {
    this.closed = true;
    clearInterval(this.timer);
    this.loadDebouncer.stop();
    this.logs.close();
  }

  /** A load that was shown as chosen is sent first. If that hangs, a second press leaves at once. */
  private leave(): void {
    const leave = (): void => this.events.onLeave(this.options.browse ? 'ended' : 'detached');
    if (this.loadDebouncer.turning) void this.loadDebouncer.flush().then(leave);
    else leave();
  }

  private tick(): void {
    if (!this.options.browse || this.feed.latest === null) this.feed.poll();
    this.changed();
  }

  private take({ state }: Snapshot): void {
    if (hasEnded(state) && !this.options.browse) this.events.onLeave('ended');
    // After a crash, a report can only be that of an earlier run.
    else if (hasEnded(state) && state !== 'interrupted') void this.readReport();
    this.changed();
  }

  private async readReport(): Promise<void> {
    const path = join(this.session.folder, FILES.summary);
    this.report = await readFile(path, 'utf8')
      .then(JSON.parse)
      .catch(() => null);
    this.changed();
  }

  /** Resolves once the snapshot is newer than the control, so that the next press starts from the load that holds. */
  private async sendLoad({ knob, value, step }: WantedLoad): Promise<void> {
    await this.send({ verb: 'load', [knob]: value }, step);
    if (!this.closed) await this.feed.next();
  }

  private async send(control: Control, step?: number): Promise<void> {
    const end = this.notices.begin(control, sampleNoun({ snapshot: this.feed.latest }));
    try {
      // The snapshot on the screen may be from before the step's end.
      if (step !== undefined && (await this.session.snapshot()).step?.number !== step)
        throw new Error('That step has already ended, so nothing was changed.');
      const outcome = this.session.control(control);
      this.feed.refresh();
      this.notices.show('done', await outcome);
    } catch (error) {
      this.notices.show('failed', messageOf(error));
    }
    end();
    this.queries.expire();
    if (!this.closed) this.feed.refresh();
    this.changed();
  }

  /** Fetches what the screen now needs, and has it drawn. */
  private changed(): void {
    if (this.closed) return;
    const view = this.size && this.view(this.size);
    if (view && isLoaded(view)) {
      this.queries.update(needsOf(view), view.snapshot.samples);
      if (sizeOf(layoutOf(view), 'log') !== null) this.logs.update(view.snapshot, selectedWorker(view), view.ui.log);
    }
    this.events.onChange();
  }
}
