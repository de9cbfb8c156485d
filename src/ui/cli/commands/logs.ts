import { findSession } from '../../../engine/client/find-session.js';
import { withSession } from '../../../engine/client/session-handle.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import { pickWorker, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, refuseTogether, textOf } from '../command.js';
import { type LogFile, listLogs, titleOf } from '../log-files.js';
import { LogPrinter } from '../output/log-printer.js';
import { untilEnded } from '../watch.js';

interface Choice {
  headings: boolean;
  files(): LogFile[];
}

export async function logs(args: Args): Promise<number> {
  const tail = tailOf(args);
  const first = await findSession(args.words[0], 'read');
  const { headings, files } = choose(first, args);
  const printer = new LogPrinter(headings);
  // A log that appears later is new, so all of it is printed.
  if (tail !== null) for (const { path } of files()) await printer.skipToLast(path, tail);
  const gone = new AbortController();
  const catchUp = async (): Promise<void> => {
    for (const file of files()) await printer.catchUp(file.path, titleOf(file));
    if (printer.broken) gone.abort();
  };
  if (args.flags.follow)
    await withSession(first.folder, (session) =>
      untilEnded(session, { seen: catchUp, leave: gone.signal, runningWaitMs: 0 }),
    );
  await catchUp();
  printer.end();
  return EXIT.ok;
}

function tailOf(args: Args): number | null {
  const text = textOf(args, 'tail');
  if (text === undefined) return null;
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError(`--tail takes a number of lines, such as 20, not "${oneLine(text, 80)}".`);
}

function choose({ session, folder, workers, target, samples }: Snapshot, args: Args): Choice {
  const [id, sample] = [textOf(args, 'worker'), textOf(args, 'sample')];
  if (workers.every(({ remote }) => remote)) {
    throw new UsageError(`${session} started no process, so it has no logs. Read the server's own log.`);
  }
  if (sample === undefined) {
    const worker =
      id === undefined || listLogs(folder).some((file) => file.worker === id) ? id : pickWorker(workers, id).id;
    const headings = CAPABILITIES[target].processPerSample
      ? samples.planned !== 1
      : worker === undefined && workers.length > 1;
    return { headings, files: () => listLogs(folder).filter((file) => worker === undefined || file.worker === worker) };
  }
  refuseTogether(args, 'worker', 'sample');
  if (!CAPABILITIES[target].processPerSample)
    throw new UsageError("Only jobs have their own logs. Read the worker's log: benchtop logs --worker w0");
  const files = (): LogFile[] =>
    listLogs(folder)
      .filter(({ job }) => String(job?.sample) === sample.replace(/^#/, ''))
      .slice(-1);
  if (files().length === 0)
    throw new UsageError(
      `${session} has not run a job "${oneLine(sample)}". Ids count from 0; outputs.jsonl lists them.`,
    );
  return { headings: files()[0]?.job?.attempt !== 1, files };
}
