import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Dispatch, useEffect, useEffectEvent, useState } from 'react';
import type { SessionHandle } from '../../engine/protocol/control.js';
import { FILES } from '../../engine/protocol/session-folder.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { QueryCache } from '../feeds/query-cache.js';
import { SnapshotFeed } from '../feeds/snapshot-feed.js';
import { layoutOf, queriesOf } from '../layout/layout.js';
import { LogFeed } from '../logs/feed.js';
import type { Action, Data } from '../reducers/dashboard.js';
import { placeOf } from '../state/layout.js';
import { isLoaded, selectedWorker, type View } from '../state/view.js';
import { useInterval } from './use-timers.js';

/** A key or a control does not wait for the next poll. */
const POLL_MS = 500;
/** Data that was asked for together arrives within this time, and then shares one frame. */
const GATHER_MS = 20;

export interface Feeds {
  snapshots: SnapshotFeed;
  queries: QueryCache;
  logs: LogFeed;
  /** Hands what has arrived to the reducer now. */
  flush(): void;
}

/** Keeps the view's snapshot, answers, log and report current. It fetches only what is on the screen. */
export function useSessionData(session: SessionHandle, view: View, dispatch: Dispatch<Action>): Feeds {
  const [feeds] = useState(() => openFeeds(session, dispatch));
  const queries = isLoaded(view) ? queriesOf(view) : [];
  const showsLog = placeOf(layoutOf(view), 'log') !== undefined;
  const fetchShown = useEffectEvent((): void => {
    if (view.snapshot === null) return;
    feeds.queries.update(queries, view.snapshot.samples);
    if (showsLog) feeds.logs.update(view.snapshot, selectedWorker(view), view.ui.log);
  });

  useEffect(() => {
    feeds.snapshots.poll();
    return () => feeds.logs.close();
  }, [feeds]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: A screen that needs something else must not wait for a tick.
  useEffect(() => fetchShown(), [JSON.stringify(queries), showsLog, view.ui.log, view.ui.selected]);

  useInterval(() => {
    if (!view.options.browse || view.snapshot === null) feeds.snapshots.poll();
    const { unresponsive } = feeds.snapshots;
    if (unresponsive?.seconds !== view.unresponsive?.seconds) dispatch({ type: 'data', data: { unresponsive } });
    fetchShown();
  }, POLL_MS);

  // After a crash, a report can only be that of an earlier run.
  const state = view.snapshot?.state;
  const hasReport = view.options.browse && state !== undefined && hasEnded(state) && state !== 'interrupted';
  useEffect(() => {
    if (!hasReport) return;
    void readFile(join(session.folder, FILES.summary), 'utf8')
      .then(JSON.parse)
      .then((report) => dispatch({ type: 'data', data: { report } }), keepSnapshotFigures);
  }, [hasReport, session, dispatch]);

  return feeds;
}

function openFeeds(session: SessionHandle, dispatch: Dispatch<Action>): Feeds {
  let gathered: Data | null = null;
  const flush = (): void => {
    if (gathered !== null) dispatch({ type: 'data', data: gathered });
    gathered = null;
  };
  const gather = (data: Data): void => {
    if (gathered === null) setTimeout(flush, GATHER_MS);
    gathered = { ...gathered, ...data };
  };
  const logs: LogFeed = new LogFeed(session.folder, () => gather({ log: logs.data }));
  const queries = new QueryCache(
    async (query) => session.inspect(query),
    (answers) => gather({ answers }),
  );
  return {
    logs,
    queries,
    flush,
    snapshots: new SnapshotFeed(session, (snapshot) => gather({ snapshot, unresponsive: null })),
  };
}

/** Without a readable report, the panes show the figures of the last snapshot. */
function keepSnapshotFigures(): void {}
