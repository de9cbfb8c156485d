import type { EventSink, SessionObserver } from '../protocol/events.js';

/** Returns a sink that also shows the observers what it records. */
export function observedSink(sink: EventSink, observers: readonly SessionObserver[]): EventSink {
  return {
    attempt: (attempt) => {
      sink.attempt(attempt);
      for (const observer of observers) observer.attempt?.(attempt);
    },
    event: (event, atMs) => {
      sink.event(event, atMs);
      for (const observer of observers) observer.event?.(event, atMs);
    },
    metrics: (worker, batch) => {
      sink.metrics(worker, batch);
      for (const observer of observers) observer.metrics?.(worker, batch);
    },
    jobs: (jobs) => sink.jobs(jobs),
    observe: (observation) => sink.observe(observation),
    inspect: (query) => sink.inspect(query),
    get behind(): boolean {
      return sink.behind;
    },
  };
}
