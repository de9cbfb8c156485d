import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { offsetOfLastLines } from '../../../engine/logs/last-lines.js';
import { BenchtopError, codeOf, fileCause } from '../../../engine/util/errors.js';

// This matches every escape sequence and control character. Colours are captured, so that they can be put back.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const CONTROLS = /(\x1b\[[\d;:]*m)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*|\x1b\\|(?![\n\r\t])\p{Cc}/gu;

/** Copies what is new in log files to stdout: raw into a pipe, and without cursor codes to a terminal. */
export class LogPrinter {
  /** Set when the reader of the pipe has gone. */
  broken = false;
  private readonly files = new Map<string, { offset: number; decoder: StringDecoder }>();
  private current: string | null = null;

  constructor(private readonly headings: boolean) {
    process.stdout.on('error', () => {
      this.broken = true;
    });
  }

  /** Makes `catchUp` start at a file's last lines. A file that cannot be read is left for `catchUp` to report. */
  async skipToLast(path: string, lines: number): Promise<void> {
    const offset = await offsetOfLastLines(path, lines).catch(() => 0);
    this.files.set(path, { offset, decoder: new StringDecoder('utf8') });
  }

  async catchUp(path: string, title: string): Promise<void> {
    const file = this.files.get(path) ?? { offset: 0, decoder: new StringDecoder('utf8') };
    this.files.set(path, file);
    try {
      if (statSync(path).size === file.offset) return;
      for await (const chunk of createReadStream(path, { start: file.offset }) as AsyncIterable<Buffer>) {
        if (this.broken) return;
        if (this.headings && this.current !== path)
          await this.write(`${this.current === null ? '' : '\n'}==> ${title} <==\n`);
        this.current = path;
        file.offset += chunk.length;
        await this.write(process.stdout.isTTY ? file.decoder.write(chunk).replace(CONTROLS, '$1') : chunk);
      }
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && !this.broken)
        throw new BenchtopError(`Cannot read ${path}: ${fileCause(error)}.`);
    }
  }

  /** A log may end in the middle of a colour. */
  end(): void {
    if (process.stdout.isTTY && this.current !== null) process.stdout.write('\x1b[0m');
  }

  private async write(data: string | Buffer): Promise<void> {
    if (!process.stdout.write(data)) await once(process.stdout, 'drain');
  }
}
