import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { FILES, parseSampleLogName } from '../../engine/protocol/session-folder.js';

export interface LogFile {
  path: string;
  worker: string;
  /** This is set for a job's log. A resident worker has one log for all its requests. */
  job: { sample: number; attempt: number } | null;
}

/** A session's logs, by worker or by sample. They are found on disk, since an earlier run may have had more workers. */
export function listLogs(folder: string): LogFile[] {
  const root = join(folder, FILES.logs);
  const files = (existsSync(root) ? readdirSync(root) : []).flatMap((entry): LogFile[] => {
    const [, worker, ending] = /^(w\d+)(\.log)?$/.exec(entry) ?? [];
    if (worker === undefined) return [];
    if (ending) return [{ path: join(root, entry), worker, job: null }];
    const jobs = readdirSync(join(root, entry)).map((name) => ({
      path: join(root, entry, name),
      worker,
      job: parseSampleLogName(name),
    }));
    return jobs.filter(({ job }) => job !== null);
  });
  return files.sort((a, b) =>
    a.job && b.job
      ? a.job.sample - b.job.sample || a.job.attempt - b.job.attempt
      : Number(a.worker.slice(1)) - Number(b.worker.slice(1)),
  );
}

export function titleOf({ worker, job }: LogFile): string {
  return job === null ? worker : `job ${job.sample}${job.attempt > 1 ? `, attempt ${job.attempt}` : ''} on ${worker}`;
}
