import { comparePlaces } from '../../engine/logs/page.js';
import { LOG_END, LOG_START, LogReader } from '../../engine/logs/reader.js';
import type { LogSource } from '../../engine/logs/source.js';
import { patternOf } from '../text/typing.js';
import type { SearchResult, Seek } from './state.js';

/** Looks for the nearest match, a block at a time. At an end of the logs it goes on from the other. */
export class Finder {
  result: SearchResult = { state: 'searching', share: 0 };
  private reader: LogReader | null = null;
  private wrapped = false;

  constructor(
    readonly seek: Seek,
    private readonly sources: LogSource[],
    private readonly filter: string,
  ) {}

  /** Returns false once there is a result. */
  async step(): Promise<boolean> {
    if (this.result.state !== 'searching') return false;
    const { text, direction } = this.seek;
    const otherEnd = direction > 0 ? LOG_START : LOG_END;
    const around = this.wrapped ? otherEnd : this.seek.from;
    if (this.reader === null) {
      const patterns = [text, this.filter].map((each) => patternOf(each));
      this.reader = new LogReader(this.sources, (line) => patterns.every((pattern) => pattern.test(line)));
      await this.reader.aim({ around, before: Number(direction < 0), after: Number(direction > 0) });
    }
    if (await this.reader.step()) {
      this.result = { state: 'searching', share: this.reader.shareRead };
      return true;
    }
    const place = this.reader.excerpt().rows.find((row) => direction * comparePlaces(row, around) > 0);
    if (place) this.result = { state: 'found', place, wrapped: this.wrapped };
    else if (around === otherEnd) this.result = { state: 'none' };
    this.reader = null;
    this.wrapped = true;
    return this.result.state === 'searching';
  }
}
