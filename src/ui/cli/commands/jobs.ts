import { findSession } from '../../../engine/client/find-session.js';
import { readSessionJobs } from '../../../engine/client/session-jobs.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { Job } from '../../../engine/protocol/jobs.js';
import { hasEnded, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { jobsCsv } from '../../../engine/report/jobs-csv.js';
import { sortJobs, sortNames } from '../../../engine/store/job-sort.js';
import type { JobResults } from '../../../engine/store/job-table.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { pluralize } from '../../../engine/util/format.js';
import { didYouMean } from '../../../engine/util/suggest.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, refuseTogether, textOf } from '../command.js';
import { jobTable } from '../output/job-table.js';
import { print, printExactly, printJsonLines, say } from '../output/print.js';

export async function jobs(args: Args): Promise<number> {
  const { json, csv, failed, desc } = args.flags;
  refuseTogether(args, 'json', 'csv');
  const sortedBy = textOf(args, 'sort');
  const snapshot = await findJobs(args.words[0]);
  const all = await readSessionJobs(snapshot);
  const unsorted = json || csv ? all : { ...all, jobs: inQueueOrder(all.jobs, snapshot) };
  const results = { ...all, jobs: inOrder(unsorted, sortedBy, desc === true) };
  if (failed) results.jobs = results.jobs.filter(({ state }) => state === 'failed');
  if (json) printJsonLines(results.jobs);
  else if (csv) printExactly(jobsCsv(results));
  else if (results.jobs.length > 0) print(jobTable(results, { sessionEnded: hasEnded(snapshot.state), sortedBy }));
  else say(failed ? `No job of ${snapshot.session} has failed.` : `${snapshot.session} has no jobs.`);
  const unlisted = (snapshot.samples.planned ?? 0) - all.jobs.length;
  if (unlisted > 0 && !failed) say(`The list leaves out ${pluralize(unlisted, 'job')} not yet started.`);
  return EXIT.ok;
}

async function findJobs(reference: string | undefined): Promise<Snapshot> {
  const snapshot = await findSession(reference, 'read');
  const { session, state, host, target } = snapshot;
  if (!CAPABILITIES[target].processPerSample)
    throw new UsageError(
      `${session} is a session of requests, so it has no jobs.\n` +
        `See its results with benchtop ${hasEnded(state) ? 'report' : 'status'} ${session}, or find another session with benchtop ls.`,
    );
  if (state === 'elsewhere')
    throw new UsageError(
      `${session} may still be running on ${host}.\nGive the command there. If it is over, first run: benchtop report ${session} --force`,
    );
  return snapshot;
}

/** Puts the queued jobs last. Those that the snapshot lists come in the order in which they are to start. */
function inQueueOrder(jobs: Job[], { state, waiting = [] }: Snapshot): Job[] {
  if (hasEnded(state)) return jobs;
  const places = new Map(waiting.map(({ id }, place) => [id, place]));
  const placeOf = ({ id, state }: Job): number => (state === 'queued' ? (places.get(id) ?? places.size) : -1);
  return jobs.toSorted((a, b) => placeOf(a) - placeOf(b));
}

function inOrder(results: JobResults, name: string | undefined, descending: boolean): Job[] {
  if (name === undefined) return descending ? results.jobs.toReversed() : results.jobs;
  const names = sortNames(results);
  if (names.includes(name)) return sortJobs(results, name, descending);
  const known = names.map((each) => oneLine(each, 40));
  throw new UsageError(
    `The jobs have no metric or parameter "${oneLine(name, 40)}".${didYouMean(name, known)}\n` +
      `--sort takes one of these: ${oneLine(known.join(', '), 2000)}`,
  );
}
