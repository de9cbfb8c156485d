import type { ServerLoad } from '../../protocol/metrics.js';
import { RecordLoad } from '../iterations/record-load.js';

/** This covers the last iteration of every rank. */
const MAX_RECORDS = 64;

export function isRecordPage(page: string): boolean {
  return /^\s*\[\s*[{\]]/.test(page);
}

/** Reads trtllm-serve's array of unread iteration records, of which only the last iteration is parsed. */
export function readRecordPage(page: string): ServerLoad | null {
  const records: { iter?: unknown }[] = [];
  for (const record of lastRecords(page)) {
    if (records.length === MAX_RECORDS || record.iter !== (records[0] ?? record).iter) break;
    records.unshift(record);
  }
  const load = new RecordLoad();
  return records.filter((record) => load.add(record as object)).length > 0 ? load.load('trtllm') : null;
}

/** Yields records from last to first. They hold no free text, so braces are enough to find them. */
function* lastRecords(page: string): Generator<{ iter?: unknown }> {
  let depth = 0;
  let end = 0;
  for (let at = page.length - 1; at >= 0; at--) {
    if (page[at] === '}' && depth++ === 0) end = at + 1;
    if (page[at] !== '{' || --depth > 0) continue;
    try {
      yield JSON.parse(page.slice(at, end)) as object;
    } catch {
      return;
    }
  }
}
