import { createReadStream, createWriteStream, openSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ReadStream } from 'node:tty';
import { fileCause, UsageError } from '../../engine/util/errors.js';
import { makeRuntimeDir, removeRuntimeDir } from '../../engine/util/runtime-dir.js';

/** Saves a dataset that only this process can read, and only once: standard input, or a pipe such as `<(ls)`. */
export async function savePipedDataset(name: string, option: 'dataset' | 'commands'): Promise<string> {
  const isStdin = name === '-' || name === '/dev/stdin';
  if (isStdin && process.stdin.isTTY)
    throw new UsageError(
      `--${option} - reads standard input, which is the terminal. Pipe the ${option === 'dataset' ? 'rows' : option} in.`,
    );
  const folder = makeRuntimeDir();
  process.on('exit', () => removeRuntimeDir(folder));
  const path = join(folder, 'dataset');
  try {
    await pipeline(isStdin ? process.stdin : createReadStream(name), createWriteStream(path));
  } catch (error) {
    throw new UsageError(
      `Cannot copy the ${option} ${name} to ${folder}: ${fileCause(error)}.\nSave it as a file, and name that.`,
    );
  }
  if (isStdin && process.stdout.isTTY) takeKeysFromTerminal();
  return path;
}

export function isPiped(name: string): boolean {
  if (name === '-' || /^\/(dev\/(fd\/|stdin$)|proc\/self\/)/.test(resolve(name))) return true;
  try {
    return statSync(name).isFIFO();
  } catch {
    return false;
  }
}

/** Standard input is used up, but the dashboard can still have the keyboard. */
function takeKeysFromTerminal(): void {
  try {
    const keyboard = new ReadStream(openSync('/dev/tty', 'r'));
    // Unlike the real standard input, it would keep the process running while paused.
    keyboard.on('pause', () => keyboard.unref()).on('resume', () => keyboard.ref());
    Object.defineProperty(process, 'stdin', { value: keyboard });
  } catch {
    // With no terminal to open, progress is printed instead.
  }
}
