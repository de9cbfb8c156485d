import { type Blob, type Db, doublesOf } from '../store/schema.js';

const COMPLETED = "FROM attempts WHERE sample >= 0 AND status = 'completed' AND sent_ms IS NOT NULL";

export interface Peaks {
  /** The most text chunks in one whole second from the stage's first request. It is `null` if nothing was streamed. */
  chunksPerS: number | null;
  inFlight: number;
}

interface StageCounts {
  firstMs: number;
  chunksBySecond: Map<number, number>;
  startsMs: number[];
  endsMs: number[];
}

/** Returns each stage's peaks as vLLM defines them, over the requests that completed. */
export function readPeaks(db: Db): Map<number, Peaks> {
  const firsts = db.prepare(`SELECT stage, min(sent_ms) ${COMPLETED} GROUP BY stage`).raw().all() as [number, number][];
  const byStage = new Map<number, StageCounts>(
    firsts.map(([stage, firstMs]) => [stage, { firstMs, chunksBySecond: new Map(), startsMs: [], endsMs: [] }]),
  );
  const rows = db.prepare(`SELECT stage, sent_ms, ended_ms, chunk_ms ${COMPLETED}`).raw().iterate();
  for (const [stage, sentMs, endedMs, chunks] of rows as Iterable<[number, number, number, Blob]>) {
    const counts = byStage.get(stage);
    if (counts === undefined) continue;
    counts.startsMs.push(sentMs);
    counts.endsMs.push(endedMs);
    for (const atMs of doublesOf(chunks)) {
      const second = Math.floor((atMs - counts.firstMs) / 1000);
      counts.chunksBySecond.set(second, (counts.chunksBySecond.get(second) ?? 0) + 1);
    }
  }
  return new Map(
    Array.from(byStage, ([stage, counts]) => {
      const most = [...counts.chunksBySecond.values()].reduce((a, b) => Math.max(a, b), 0);
      return [stage, { chunksPerS: most || null, inFlight: mostInFlight(counts) }];
    }),
  );
}

/** A request that ends at the moment when another starts does not overlap it. */
function mostInFlight({ startsMs, endsMs }: StageCounts): number {
  const ends = Float64Array.from(endsMs).sort();
  let [most, ended] = [0, 0];
  for (const [index, startMs] of Float64Array.from(startsMs).sort().entries()) {
    while ((ends[ended] ?? Number.POSITIVE_INFINITY) <= startMs) ended++;
    most = Math.max(most, index + 1 - ended);
  }
  return most;
}
