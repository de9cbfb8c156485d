import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_FRAME_BYTES, readFrame } from '../../../../src/engine/telemetry/iterations/frame.js';

function lineOf(sent: string | Buffer) {
  const frame = readFrame(Buffer.from(sent));
  return frame.kind === 'record' ? frame.line : frame.kind;
}

test.each([
  ['{"ns": 1767225600123456789, "x": 1.10, "new": {"é": "東"}}', null],
  ['{"end": true, "iter": 4}', null],
  ['{"end": false}', null],
  [
    '{"a": NaN, "b": [Infinity,-Infinity], "c": "x: NaN \\" ,Infinity"}',
    '{"a": null, "b": [null,null], "c": "x: NaN \\" ,Infinity"}',
  ],
  ['\n{\r\n  "a": [\n    1\n  ],\n  "b": "x\\n  y"\n}\n', '{"a": [1],"b": "x\\n  y"}'],
  ['{"end": true}', 'end'],
])('%j is written as %j, or else as sent', (sent, line) => {
  expect(lineOf(sent)).toBe(line ?? sent);
});

test.each(['', 'null', '[{}]', '12', "{'iter': 1}", '{"iter": 1', '{}{}', '{"a": "x\ny"}', '{"a": NaNa}', '{NaN: 1}'])(
  '%j is malformed',
  (sent) => {
    expect(lineOf(sent)).toBe('malformed');
  },
);

test('a frame that is not UTF-8, or is too large, is malformed', () => {
  expect(lineOf(Buffer.from('{"a": "\xff"}', 'latin1'))).toBe('malformed');
  expect(lineOf(`{"a": "${'x'.repeat(MAX_FRAME_BYTES)}"}`)).toBe('malformed');
});

test.each([
  ['escaped quotes', `{"a": NaN, "b": "${'\\"'.repeat(2_000_000)}"}`, 'record'],
  ['a string that never ends', `{"a": NaN, "b": "${'\\"'.repeat(2_000_000)}`, 'malformed'],
  ['spaces', `{"a": NaN,${' '.repeat(4_000_000)}"b": 1}`, 'record'],
])('megabytes of %s are read', (_, sent, kind) => {
  expect(readFrame(Buffer.from(sent)).kind).toBe(kind);
});

test('any object, however it is indented, becomes one line with the same meaning', () => {
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom(': NaN', '\\', '",Infinity', 'a\n  b'));
  fc.assert(
    fc.property(fc.array(value), fc.constantFrom('', '  ', '\t'), (values, indent) => {
      expect(lineOf(JSON.stringify({ values }, null, indent))).toSatisfy(
        (line: string) => !line.includes('\n') && JSON.stringify(JSON.parse(line)) === JSON.stringify({ values }),
      );
    }),
    { seed: 1 },
  );
});
