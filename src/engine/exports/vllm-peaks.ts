import { type Blob, type Db, doublesOf } from '../store/schema.js';

const COMPLETED = "FROM attempts WHERE sample >= 0 AND status = 'completed' AND sent_ms IS NOT NULL";

export interface Peaks {
  /** The most text chunks in one whole second from the stage's first request. It is `null` if nothing was streamed. */
  chunksPerS: number | null;
  inFlight: number;
}

interface Tally {
  firstMs: number;
  chunksBySecond: Map<number, number>;
  startsMs: number[];
  endsMs: number[];
}

/** Returns each stage's peaks as vLLM defines them, over the requests that completed. */
export function readPeaks(db: Db): Map<number, Peaks> {
  const firsts = db.prepare(`SELECT stage, min(sent_ms) ${COMPLETED} GROUP BY stage`).raw().all() as [number, number][];
  const tallies = new Map<number, Tally>(
    firsts.map(([stage, firstMs]) => [stage, { firstMs, chunksBySecond: new Map(), startsMs: [], endsMs: [] }]),
  );
  const rows = db.prepare(`SELECT stage, sent_ms, ended_ms, chunk_ms ${COMPLETED}`).raw().iterate();
  for (const [stage, sentMs, endedMs, chunks] of rows as Iterable<[number, number, number, Blob]>) {
    const tally = tallies.get(stage);
    if (tally === undefined) continue;
    tally.startsMs.push(sentMs);
    tally.endsMs.push(endedMs);
    for (const atMs of doublesOf(chunks)) {
      const second = Math.floor((atMs - tally.firstMs) / 1000);
      tally.chunksBySecond.set(second, (tally.chunksBySecond.get(second) ?? 0) + 1);
    }
  }
  return new Map(
    Array.from(tallies, ([stage, tally]) => {
      const most = [...tally.chunksBySecond.values()].reduce((a, b) => Math.max(a, b), 0);
      return [stage, { chunksPerS: most || null, inFlight: mostInFlight(tally) }];
    }),
  );
}

/** A request that ends at the moment when another starts does not overlap it. */
function mostInFlight({ startsMs, endsMs }: Tally): number {
  const ends = Float64Array.from(endsMs).sort();
  let [most, ended] = [0, 0];
  for (const [index, startMs] of Float64Array.from(startsMs).sort().entries()) {
    while ((ends[ended] ?? Number.POSITIVE_INFINITY) <= startMs) ended++;
    most = Math.max(most, index + 1 - ended);
  }
  return most;
}
