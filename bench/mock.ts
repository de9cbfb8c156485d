import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Rig } from './rig.js';

/** Every reply has `chunks` text chunks of one token: the first after `firstMs`, and then one every `gapMs`. */
export interface Script {
  chunks: number;
  firstMs: number;
  gapMs: number;
  /** The default is the C mock, which keeps its timetable. Node's is closer to what a server in a scripting language does. */
  mock?: 'C' | 'Node';
}

/** A reply by the server's clock. */
export interface Reply {
  /** When the kernel received the request. The Node mock knows only when it read it. */
  arrivedMs: number;
  readMs: number;
  firstMs: number;
  lastMs: number;
  /** How far its chunks were behind the timetable, on average. */
  lateMs: number;
  /** When each text chunk was written. Only the C mock notes this, for replies of at most 16 chunks. */
  chunkMs: number[];
}

export interface Served {
  peakStreams: number;
  cpuS: number;
  /** By the serial with which the reply's text starts. */
  replies(): Map<number, Reply>;
}

export function mockCommand(
  rig: Rig,
  { chunks, firstMs, gapMs, mock }: Script,
  port: string,
  notesPath: string,
): string[] {
  const program =
    mock === 'Node'
      ? [process.execPath, fileURLToPath(new URL('node-mock.js', import.meta.url))]
      : [rig.program('mock-server')];
  return [...program, port, ...[chunks, firstMs, gapMs].map(String), notesPath];
}

/** Runs `use` against a mock server of its own. */
export async function withMock<Result extends object>(
  rig: Rig,
  script: Script,
  use: (url: string) => Promise<Result>,
): Promise<Result & { served: Served }> {
  const notesPath = rig.newPath('notes');
  const [program = '', ...args] = mockCommand(rig, script, '0', notesPath);
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  rig.onClose(() => child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async (): Promise<string> => {
    const { done, value } = await lines.next();
    if (done) throw new Error('The mock server died.');
    return value;
  };
  const result = await use(`http://127.0.0.1:${await nextLine()}`);
  child.kill();
  return { ...result, served: { ...JSON.parse(await nextLine()), replies: () => readNotes(notesPath) } };
}

export function readNotes(path: string): Map<number, Reply> {
  const lines = readFileSync(path, 'latin1').split('\n').slice(0, -1);
  return new Map(
    lines.map((line) => {
      const [serial, arrivedMs, readMs, firstMs, lastMs, lateMs, ...chunkMs] = line.split(' ').map(Number) as Note;
      return [serial, { arrivedMs, readMs, firstMs, lastMs, lateMs, chunkMs }];
    }),
  );
}

type Note = [number, number, number, number, number, number, ...number[]];
