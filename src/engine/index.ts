// The library. Everything exported here is a promise to programs, so it is little.

export { CancellationManager, type RunOptions } from './library/cancellation-manager.js';
export { openIterationLog } from './library/iteration-log.js';
export { ProcessError, type ProcessErrorKind, type ProcessOutput } from './library/process-error.js';
export { type OpenSamplerOptions, openSampler, type Sampler } from './library/sampler.js';
export { type RunningSession, startSession } from './library/start-session.js';
export type { Answer, Flags, OwnDataset, OwnTarget, Sample, SessionOptions } from './library/types.js';
export type { Control } from './protocol/control.js';
export type { ResourceReading } from './protocol/gpus.js';
export type { Report } from './protocol/report.js';
export type { Status } from './protocol/snapshot.js';
export { BenchtopError } from './util/errors.js';
