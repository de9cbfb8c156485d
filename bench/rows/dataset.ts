import { closeSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileWriter, parquetWriteRows } from 'hyparquet-writer';
import { WORDS } from '../../src/engine/datasets/text-generator.js';
import { seededRandom } from '../../src/engine/util/random.js';
import { short, whole } from '../numbers.js';
import { runWithPss } from '../pss.js';
import { type Row, verdictOf } from '../row.js';
import { expectEveryChunk, runAgainstMock } from '../session.js';

const SCRIPT = { chunks: 8, firstMs: 0, gapMs: 0 };
const SAMPLES = 300;
const GOAL_MB = 200;
/** Each of these needs an escape in JSON, or is not ASCII. */
const ESCAPED = ['"quoted"', 'end.\n\n', '\n- item', '```\n\tcode();\n```', 'C:\\data'];
const NOT_ASCII = ['café', 'it’s', '—', 'größer', '数据集', 'привет', '🙂'];

interface Conversation extends Record<string, unknown> {
  id: string;
  messages: { role: string; content: string }[];
}

const FORMATS = [
  { name: 'JSONL', file: 'chats.jsonl', goalS: 15, write: writeLines },
  { name: 'JSON array on one line', file: 'chats.json', goalS: 35, write: writeArray },
  { name: 'Parquet with snappy', file: 'chats.parquet', goalS: 36, write: writeParquet },
];

export const dataset: Row = {
  name: 'dataset',
  needs: [],
  async *measure(rig) {
    const count = rig.size(500_000, 20_000);
    for (const { name, file, goalS, write } of FORMATS) {
      const path = join(rig.dir, file);
      await write(path, conversations(count));
      const sizeMb = statSync(path).size / 1e6;
      const flags = ['--dataset', path, '--shuffle', '--samples', SAMPLES, '--tokenizer', 'none'];
      const session = await runAgainstMock(rig, SCRIPT, flags, runWithPss);
      expectEveryChunk(session, SAMPLES, SCRIPT);
      rmSync(path);
      const { peaks, startedMs, cpuS } = session.usage;
      const firstMs = Math.min(...[...session.served.replies().values()].map(({ readMs }) => readMs));
      const requestS = (firstMs - startedMs) / 1000;
      yield {
        row: `launch to first request, ${whole(count)} conversations in ${whole(sizeMb)} MB of ${name}`,
        measured: `${short(requestS)} s; summed peak PSS ${short(peaks.summedMb)} MB`,
        target: `at most ${goalS} s and ${GOAL_MB} MB`,
        verdict: verdictOf(requestS <= goalS && peaks.summedMb <= GOAL_MB),
        data: { ...peaks, count, sizeMb, requestS, cpuS },
      };
    }
  },
};

/** A conversation has one to three questions with their answers, and 2.1 kB of JSON on average. */
function* conversations(count: number): Generator<Conversation> {
  const random = seededRandom(1, 'dataset');
  const below = (limit: number): number => Math.floor(random() * limit);
  const word = (): string | undefined => {
    const draw = random();
    const words = draw < 0.004 ? NOT_ASCII : draw < 0.04 ? ESCAPED : WORDS;
    return words[below(words.length)];
  };
  const sentences = Array.from({ length: 50_000 }, () => `${Array.from({ length: 6 + below(13) }, word).join(' ')}.`);
  const text = (most: number): string =>
    Array.from({ length: 1 + below(most) }, () => sentences[below(sentences.length)]).join(' ');
  for (let index = 0; index < count; index++) {
    const turns = Array.from({ length: 1 + below(3) }, () => [
      { role: 'user', content: text(8) },
      { role: 'assistant', content: text(16) },
    ]);
    yield { id: `chat-${index}`, messages: turns.flat() };
  }
}

function writeLines(path: string, rows: Iterable<Conversation>): void {
  writeJson(path, rows, ['', '\n', '\n']);
}

function writeArray(path: string, rows: Iterable<Conversation>): void {
  writeJson(path, rows, ['[', ',', ']']);
}

function writeJson(path: string, rows: Iterable<Conversation>, [start, between, end]: [string, string, string]): void {
  const file = openSync(path, 'w');
  let before = start;
  for (const row of rows) {
    writeFileSync(file, before + JSON.stringify(row));
    before = between;
  }
  writeFileSync(file, end);
  closeSync(file);
}

async function writeParquet(path: string, rows: Iterable<Conversation>): Promise<void> {
  const text = { type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' } as const;
  await parquetWriteRows({
    writer: fileWriter(path),
    rows,
    rowGroupSize: 50_000,
    columns: [{ name: 'id' }, { name: 'messages' }],
    schema: [
      { name: 'root', num_children: 2 },
      { name: 'id', ...text },
      { name: 'messages', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'element', repetition_type: 'OPTIONAL', num_children: 2 },
      { name: 'role', ...text },
      { name: 'content', ...text },
    ],
  });
}
