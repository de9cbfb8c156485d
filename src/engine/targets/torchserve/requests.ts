import { basename } from 'node:path';
import type { TorchServePlan } from '../../protocol/plan.js';
import { stringifyExact } from '../../util/json-exact.js';

const END_OF_LIST = -1;
const NO_GPU = -1;
const BATCH_SIZE = 1;
const NO_ENVELOPE = '';
const LIMIT_IMAGE_PIXELS = Buffer.of(1);

export function encodeLoad({ folder, handler }: TorchServePlan, gpu: number | null): Buffer {
  const fields = [basename(folder), folder, BATCH_SIZE, handler, gpu ?? NO_GPU, NO_ENVELOPE];
  return Buffer.concat([frame('L', fields), LIMIT_IMAGE_PIXELS]);
}

export function encodePredict(id: string, input: unknown): Buffer {
  const body = typeof input === 'string' ? ['text/plain', input] : ['application/json', stringifyExact(input ?? null)];
  return frame('I', [id, END_OF_LIST, 'body', ...body, END_OF_LIST, END_OF_LIST]);
}

function frame(command: string, fields: (string | number)[]): Buffer {
  const encoded = fields.flatMap((field) =>
    typeof field === 'number' ? [int32(field)] : [int32(Buffer.byteLength(field)), Buffer.from(field)],
  );
  return Buffer.concat([Buffer.from(command), ...encoded]);
}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}
