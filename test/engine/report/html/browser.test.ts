import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findChromium } from '../../../../scripts/test-tools.js';
import { Box } from '../../../support/box.js';
import { mockServer, sse, token } from '../../../support/servers.js';
import { gridRecord, THREE } from './grid-record.js';
import { at, job, opening, openingJobs, pageOf, printed } from './record.js';

const MARKUP = `</script></pre>"'><script>window.hacked=1</script><img src=x onerror="window.hacked=1">&lt;<!--`;
const HOSTILE = `${MARKUP}\u2028\u202e\0`;
const SHOWN = `${MARKUP}\\u2028\\u202e\\u0000`;

let browser: Browser;

beforeAll(async () => {
  const executablePath = await findChromium();
  // No name resolves, so the browser's own services reach no host either.
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND'] });
});

afterAll(() => browser?.close());

/** `trouble` gathers what the console says, what is thrown, and every request but the one for the page. */
async function open(folder: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const url = pathToFileURL(join(folder, 'report.html')).href;
  const trouble: string[] = [];
  page.on('console', (message) => trouble.push(message.text()));
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('request', (request) => request.url() === url || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble };
}

/** The titles of the charts whose canvas has colour on it. Axes and text are grey. */
function drawn(page: Page) {
  return page.$$eval('figure', (figures) =>
    figures.flatMap((figure) => {
      const canvas = figure.querySelector('canvas');
      const pixels = canvas?.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      let coloured = 0;
      for (let index = 0; index < pixels.length; index += 4)
        if (pixels[index + 3] > 200 && Math.abs(pixels[index] - pixels[index + 2]) > 80) coloured++;
      return coloured > 50 ? [figure.querySelector('b')?.textContent] : [];
    }),
  );
}

test("a real sweep's page draws its charts offline, keeps hostile text inert, and reads without a script", async () => {
  const { url } = await mockServer((response, _, index) => {
    if (index === 3) return response.writeHead(500).end(MARKUP);
    response.write(sse(token(HOSTILE)));
    return setTimeout(() => response.end(sse(token('b', 'stop'), '[DONE]')), 5 + index);
  });
  const box = new Box();
  const data = box.write('data.jsonl', `${JSON.stringify({ prompt: HOSTILE })}\n`);
  const { session } = await box.finish(
    ...[
      '--url',
      url,
      '--model',
      MARKUP,
      '--dataset',
      data,
      '--header',
      'X-Api-Key: sk-very-secret',
      '--tokenizer',
      'none',
    ],
    ...['--sweep', 'concurrency=1,2,4', '--samples', 8, '--slo', 'latency<1m'],
  );
  const { page, trouble } = await open(session.folder);
  await expect
    .poll(async () => (await drawn(page)).slice(0, 5))
    .toEqual(['Latency', 'TTFT', 'TTFT', 'TPOT', 'Latency']);
  expect(await page.locator('pre').allTextContents()).toEqual(expect.arrayContaining([SHOWN, `${SHOWN}b`]));
  expect(await page.locator('.about').textContent()).toContain(MARKUP);
  expect(await page.evaluate(() => ['hacked' in window, document.scripts.length, document.images.length])).toEqual([
    false,
    1,
    0,
  ]);
  expect(session.read('report.html')).not.toContain('sk-very-secret');
  expect(trouble).toEqual([]);

  await page.evaluate((address) => fetch(address).catch(() => null), url);
  await expect.poll(() => trouble.join()).toMatch(/Content Security Policy/);

  const { page: plain } = await open(session.folder, { javaScriptEnabled: false });
  const text = await plain.locator('main').innerText();
  for (const words of [
    'SLO met in 2 of 3 stages',
    'of 24, 1 failed',
    'http_500',
    'concurrency=1,2,4',
    'need JavaScript',
  ])
    expect(text).toContain(words);
  expect(text).not.toContain('SIMULATED');
});

test('jobs get lanes that answer the pointer and zoom, in the dark on a phone', async () => {
  const { folder } = await pageOf({
    events: [...opening(), at(10_000, { type: 'ended', outcome: 'completed', failure: null })],
    attempts: [job(0, 0, 4000), job(1, 4000, 6000, { error: { kind: HOSTILE, message: HOSTILE.repeat(9) } })],
    observations: [{ type: 'job-memory', sample: 1, attempt: 1, gpuMemoryMb: 70_000 }],
  });
  const { page, trouble } = await open(folder, { colorScheme: 'dark', viewport: { width: 360, height: 3000 } });
  await expect.poll(() => drawn(page)).toEqual(['Jobs', 'Peak by job']);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.locator('main > :first-child').textContent()).toContain('SIMULATED');

  const { x = 0, y = 0, width = 0, height = 0 } = (await page.locator('.stack .u-over').boundingBox()) ?? {};
  const pointAt = async (share: number) => {
    await page.mouse.move(x + share * width, y + height / 2, { steps: 2 });
    return page.locator('.stack .tip').textContent();
  };
  expect(await pointAt(0.8)).toBe(`#1 failed (${SHOWN})\n6 s`);
  await pointAt(0.1);
  await page.mouse.down();
  await pointAt(0.3);
  await page.mouse.up();
  await expect.poll(() => pointAt(0.8)).toBe('#0 completed\n4 s');
  await page.mouse.dblclick(x + width / 2, y + height / 2);
  await expect.poll(() => pointAt(0.8)).toContain('#1 failed');
  expect(trouble).toEqual([]);
});

test('the table of jobs sorts by the column that is clicked, and keeps hostile names and values inert', async () => {
  const rates = ['1e-3', HOSTILE, '10', '3e-4'];
  const { folder } = await pageOf({
    events: openingJobs(),
    attempts: rates.map((lr, id) => ({ ...job(id, 0, 1000), input: JSON.stringify({ lr, [MARKUP]: 'x' }) })),
    metrics: [printed(0, 1, { loss: 10 }), printed(1, 1, { loss: null }), printed(2, 1, { loss: 9 })],
  });
  const { page, trouble } = await open(folder);
  const ids = () => page.locator('.sortable tbody tr > :first-child').allTextContents();
  const sortBy = (name: string) => page.getByRole('button', { name, exact: true }).click().then(ids);
  expect(await ids()).toEqual(['2', '0', '1', '3']);
  expect(await sortBy('lr')).toEqual(['3', '0', '2', '1']);
  await sortBy('loss');
  expect(await sortBy('loss')).toEqual(['0', '2', '1', '3']);
  expect(await page.locator('.sortable').textContent()).toContain(SHOWN);
  expect(await page.evaluate(() => 'hacked' in window)).toBe(false);
  expect(trouble).toEqual([]);
});

test("a grid's frontier names the point under the pointer, and hostile settings and causes stay text", async () => {
  const { folder } = await pageOf(gridRecord([THREE[0], ['0', HOSTILE], [MARKUP, THREE[2][1]]]));
  const { page, trouble } = await open(folder, { viewport: { width: 360, height: 3000 } });
  await expect.poll(async () => (await drawn(page))[0]).toBe('Output tokens/s per user and per GPU');
  expect(await page.locator('.command').textContent()).toBe(`serve --seqs ${MARKUP}`);
  expect(await page.locator('.remark').textContent()).toBe(SHOWN);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);

  const { x = 0, y = 0, width = 0, height = 0 } = (await page.locator('.u-over').first().boundingBox()) ?? {};
  // Each axis ends a tenth past its highest value, which is 125 and 55.
  await page.mouse.move(x + (width * 50) / 137.5, y + height * (1 - 22 / 60.5), { steps: 2 });
  expect(await page.locator('.tip').first().textContent()).toBe(
    '#0 seqs=4\nStage 1, concurrency 8\n50 tokens/s per user\n22 tokens/s per GPU\nMissed the SLO',
  );
  await page.getByRole('button', { name: 'tokens/s per user' }).click();
  expect(await page.locator('.sortable tbody tr > :nth-child(2)').allTextContents()).toEqual(['#2', '#0', '#1']);
  expect([await page.evaluate(() => 'hacked' in window), trouble]).toEqual([false, []]);
});
