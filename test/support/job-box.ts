import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Box } from './box.js';
import { NvmlStandIn, type StandInGpu } from './nvml.js';

/** It notes its name and GPUs, waits until the file `NAME.go` or `go` exists, and exits with the code in that file. */
const JOB = `echo "$1:\${CUDA_VISIBLE_DEVICES-}" >> "$BENCHTOP_TEST_BOX/started"
until cat "$BENCHTOP_TEST_BOX/$1.go" >/dev/null 2>&1 || [ -e "$BENCHTOP_TEST_BOX/go" ]; do sleep 0.02; done
exit $(cat "$BENCHTOP_TEST_BOX/$1.go" 2>/dev/null || echo 0)`;

export const FILLED: StandInGpu = { usedMb: 75_000, util: 90 };

/** A machine with stand-in GPUs, and a job that runs until the test lets it end. */
export class JobBox extends Box {
  static withGpus(...gpus: StandInGpu[]) {
    const nvml = new NvmlStandIn();
    onTestFinished(() => nvml.remove());
    nvml.script({ gpus });
    return new JobBox(nvml);
  }

  readonly job = ['sh', join(this.dir, this.write('job.sh', JOB))];

  constructor(readonly nvml: NvmlStandIn) {
    super(nvml.env);
  }

  /** Adds the job under a name, and returns its id. */
  async add(name: string, ...flags: (string | number)[]) {
    return Number(await this.ok('add', ...flags, '--', ...this.job, name));
  }

  /** Lets a job end, or with no name, every job. */
  release(name?: string, exitCode = 0) {
    this.write(name === undefined ? 'go' : `${name}.go`, String(exitCode));
  }

  /** Each start so far, as "name:GPUs". */
  started() {
    const path = join(this.dir, 'started');
    return existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
  }

  expectStarted(...starts: string[]) {
    return expect.poll(() => this.started().sort()).toEqual(starts.sort());
  }

  expectWaiting(session: string, ...reasons: (string | RegExp)[]) {
    const waiting = async () => (await (await this.find(session)).snapshot()).waiting?.map(({ reason }) => reason);
    return expect.poll(waiting).toEqual(reasons.map((each) => expect.stringMatching(each)));
  }

  async find(name: string) {
    return this.session(JSON.parse(await this.ok('status', name, '--json')).session);
  }
}
