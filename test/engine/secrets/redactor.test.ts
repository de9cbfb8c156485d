import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSecret } from '../../../src/engine/secrets/names.js';
import { redactor } from '../../../src/engine/secrets/redactor.js';

const KEY = 'sk-Zq8/vT3+xW9"mK2pL7nR4cY6=';
const redact = redactor([`Bearer ${KEY}`, 'short', '/home/me/certs/key.pem', 'password123']);

test.each([
  [`bad ${KEY}, ${KEY}${KEY}.`, 'bad [redacted], [redacted][redacted].'],
  [`${JSON.stringify(KEY)} ?k=${encodeURIComponent(KEY)}&`, '"[redacted]" ?k=[redacted]&'],
  [
    `bad ${KEY.slice(0, 6)}… or ${KEY.slice(0, 8)}*** or ${KEY.slice(0, 7)}`,
    'bad [redacted]… or [redacted]*** or [redacted]',
  ],
  ['Bearer of a short password in /home/me/certs/ca.pem', 'Bearer of a short password in /home/me/certs/ca.pem'],
])('%s becomes %s', (text, safe) => {
  expect(redact(text)).toBe(safe);
});

test('no twelve characters of a key survive, wherever it is cut', () => {
  fc.assert(
    fc.property(fc.string(), fc.nat(KEY.length - 12), fc.nat(20), fc.string(), (before, from, more, after) => {
      const safe = redact(before + KEY.slice(from, from + 12 + more) + after);
      expect(safe).toContain('[redacted]');
      for (let at = 0; at + 12 <= KEY.length; at++) expect(safe).not.toContain(KEY.slice(at, at + 12));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('secrets are known by their names, or by a bearer token', () => {
  const names = ['X-Api-Key', 'accessToken', 'HF_TOKEN', 'Cookie', '--max-tokens', 'X-Team', 'monkey'];
  expect(names.filter((name) => isSecret(name, 'value'))).toEqual(names.slice(0, 4));
  expect(isSecret('X-Team', 'Bearer abc')).toBe(true);
});
