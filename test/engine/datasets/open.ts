import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openFile } from '../../../src/engine/plan/dataset-file.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { planTarget } from '../../../src/engine/plan/target.js';

export function saved(name: string, content: string | Buffer) {
  const folder = mkdtempSync(join(tmpdir(), 'benchtop-data-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** Opens a dataset for a model server, or for jobs if there is a command. A list is saved as JSONL. */
export async function open(name: string, content: string | Buffer | unknown[], given: Settings = {}) {
  const text = Array.isArray(content) ? content.map((row) => JSON.stringify(row)).join('\n') : content;
  const settings = { dataset: name, ...(given.command ? {} : { url: ['localhost:1'] }), ...given };
  const launch = { settings, label: null, simulated: false, datasetCopy: saved(name, text) };
  const opened = await openFile(launch, planTarget(settings, given.command ? 'command' : 'openai'), 1);
  onTestFinished(() => opened.dataset.close());
  const all = Array.from({ length: opened.dataset.size }, (_, sample) => opened.dataset.rowFor(sample));
  return { ...opened, rows: all.map(({ row }) => row), numbers: all.map(({ number }) => number) };
}

export const user = (content: unknown) => ({ role: 'user', content });
export const assistant = (content: unknown) => ({ role: 'assistant', content });
