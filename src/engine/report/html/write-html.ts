import { createHash } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { eventsOf } from '../../protocol/events.js';
import type { Report } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import type { JobResults } from '../../store/job-table.js';
import { readEvents } from '../../store/reader.js';
import type { Db } from '../../store/schema.js';
import { fileCause } from '../../util/errors.js';
import { packageFile } from '../../util/package-files.js';
import { replaceFile, replaceJson } from '../../util/write-file.js';
import { answers } from './answers.js';
import { curve } from './curve.js';
import { distributions } from './distributions.js';
import { frontier } from './frontier.js';
import { gridOf } from './grid.js';
import { jobTable } from './job-table.js';
import { jobMemory } from './jobs.js';
import { html, Markup } from './markup.js';
import { ranking } from './ranking.js';
import { samples } from './samples.js';
import { settings } from './settings.js';
import { failures, groups, stages } from './stage-tables.js';
import { heading, totals, warnings } from './summary.js';
import { hardware, metrics } from './tables.js';
import { timeline } from './timeline.js';

/** Writes `report.html`. A failure does not fail the session, but adds a warning to `report` and its file. */
export async function writeHtml(folder: string, db: Db, report: Report, results: JobResults | null): Promise<void> {
  const path = join(folder, FILES.html);
  try {
    await replaceFile(path, (await page(folder, db, report, results)).source);
  } catch (error) {
    const message = `Cannot write ${FILES.html}: ${fileCause(error)}. Fix that, then run: benchtop report ${folder}`;
    report.warnings.push({ code: 'html_report_failed', message });
    // An earlier page would be out of date. If the disk is full, the summary stays as it was.
    await rm(path, { force: true }).catch(() => undefined);
    await replaceJson(join(folder, FILES.summary), report).catch(() => undefined);
  }
}

async function page(folder: string, db: Db, report: Report, results: JobResults | null): Promise<Markup> {
  const [script, style, settingsSection] = await Promise.all([
    built('report-page.js'),
    built('report-page.css'),
    settings(folder),
  ]);
  const events = readEvents(db);
  const grid = gridOf(report);
  const bounds = eventsOf(events, 'opened').at(-1)?.slo?.bounds ?? [];
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${report.simulated && 'Simulated: '}${report.session} · benchtop</title>
<link rel="icon" href="data:,">
<style>${new Markup(style)}</style></head>
<body><main>${[
    heading(report, events[0]?.atMs ?? null),
    answers(report, grid),
    grid && [ranking(report, grid), frontier(grid)],
    totals(report, grid),
    html`<noscript><p class="note">The charts need JavaScript.</p></noscript>`,
    warnings(report),
    results && jobTable(results, report.session),
    failures(report, grid),
    stages(report, grid),
    curve(report, grid, bounds),
    groups(report, grid),
    distributions(db, report, grid, bounds),
    timeline(db, report, grid, bounds, events),
    jobMemory(db, report),
    hardware(report, grid),
    // The workers' metrics would mix the values of different jobs or configurations.
    results === null && grid === null && metrics(report),
    samples(db, report, grid),
    settingsSection,
  ]}<footer>Written by benchtop. Charts by uPlot, © Leon Sorokin, under the MIT licence, whose text is in this file.</footer></main>
<script>${new Markup(script)}</script></body></html>
`;
}

function built(name: string): Promise<string> {
  return readFile(packageFile('dist', name), 'utf8');
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}
