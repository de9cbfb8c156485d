import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';

/**
 * The job takes a name, a number of beats and an exit code. It appends a line to the trace as it starts, at each beat
 * and at its end. Once the file `go` exists, it ends after two beats at most.
 */
const JOB = `name=$1 beat=0
note() {
  read -r now _ < /proc/uptime
  printf '{"type":"%s","job":"%s","pid":%s,"guardian":%s,"gpus":[%s],"atS":%s}\\n' \\
    "$1" "$name" $$ $PPID "$CUDA_VISIBLE_DEVICES" "$now" >> "$BENCHTOP_TEST_BOX/trace"
}
note beat
while [ $beat -lt "$2" ] && ! [ $beat -ge 2 -a -e "$BENCHTOP_TEST_BOX/go" ]; do
  sleep 0.05
  beat=$((beat + 1))
  note beat
done
note done
exit "$3"`;

/** What the test writes between the jobs' lines. */
export type Note =
  | { type: 'fill' | 'free'; gpu: number }
  | { type: 'adding' | 'removed' | 'requeued'; job: string }
  /** An order has been answered that may have ended this job, or any job if there is no name. */
  | { type: 'interrupted'; job?: string }
  /** The engine that owns this guardian, which is the parent of its jobs, was killed. */
  | { type: 'crash'; guardian: number };

type JobLine = { type: 'beat' | 'done'; job: string; pid: number; guardian: number; gpus: number[] };

/** Lines are appended atomically, so their numbers give the order in which things happened. */
export type Stamped<Line> = Line & { atS: number; line: number };

/** A process of a job. It was certainly alive from its first line to its last. */
export interface Run extends Pick<JobLine, 'job' | 'guardian' | 'gpus'> {
  first: number;
  last: number;
  lastS: number;
  done: boolean;
}

export interface Trace {
  runs: Run[];
  notes: Stamped<Note>[];
}

/** A file in which jobs themselves record when and where they ran, so that a test need not trust benchtop's records. */
export class JobTrace {
  readonly command: string[];
  private readonly path: string;

  constructor(dir: string) {
    this.path = join(dir, 'trace');
    this.command = ['sh', join(dir, 'traced-job.sh')];
    writeFileSync(this.path, '');
    writeFileSync(join(dir, 'traced-job.sh'), JOB);
  }

  note(note: Note, atS = uptime()): void {
    appendFileSync(this.path, `${JSON.stringify({ ...note, atS })}\n`);
  }

  read(): Trace {
    const runs = new Map<number, Run>();
    const notes: Stamped<Note>[] = [];
    for (const [line, text] of readFileSync(this.path, 'utf8').split('\n').slice(0, -1).entries()) {
      const entry: Stamped<Note | JobLine> = { ...JSON.parse(text), line };
      if ('pid' in entry) {
        const { job, guardian, gpus, pid, atS, type } = entry;
        const first = runs.get(pid)?.first ?? line;
        runs.set(pid, { job, guardian, gpus, first, last: line, lastS: atS, done: type === 'done' });
      } else notes.push(entry);
    }
    return { runs: [...runs.values()], notes };
  }
}
