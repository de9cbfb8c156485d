import type { TimedEvent } from '../protocol/events.js';
import type { Warning } from '../protocol/report.js';
import { formatDuration, pluralize } from '../util/format.js';
import { listStages, makeWarning } from './warning-text.js';

const SESSION = 'The session';
/** These warnings say themselves that samples are left out of the timings. */
const OTHER_CAUSES = ['agent_stalled', 'turns_resumed'];
const AFTER_A_PAUSE = 'If you need undisturbed timings, run again without pausing.';

/** An outage totals the times when one worker, or the whole session, was unavailable. */
interface Outage {
  count: number;
  causes: Set<string>;
  stages: Set<number>;
  totalMs: number;
  sinceMs: number | null;
}

export class Interruptions {
  private readonly absences = new Map<string, Outage>();
  private readonly lostWorkers = new Set<string>();
  private readonly pauses = new Map<string, Outage>();
  private readonly stalls = { count: 0, totalMs: 0, stages: new Set<number>() };
  private lastMs = 0;
  private configIsOver = false;
  private hasOtherCauses = false;

  /** Says whether a single worker is unavailable now. A pause of the whole session does not count. */
  get workerAbsent(): boolean {
    return [...this.absences, ...this.pauses].some(([who, { sinceMs }]) => who !== SESSION && sinceMs !== null);
  }

  add({ atMs, event }: TimedEvent, currentStage: number | null): void {
    switch (event.type) {
      case 'opened':
        // A run that crashed ended at its last event.
        for (const outage of this.outages) close(outage, this.lastMs);
        break;
      case 'ended':
        for (const outage of this.outages) close(outage, atMs);
        break;
      case 'config-started':
        this.configIsOver = false;
        break;
      case 'config-ended':
        this.configIsOver = true;
        for (const outage of this.absences.values()) close(outage, atMs);
        break;
      case 'worker':
        if (event.host_lost) this.lostWorkers.add(event.worker);
        if (event.change === 'ready') close(this.absences.get(event.worker), atMs);
        // A worker that goes down with the session has no note, and a failed configuration has a warning of its own.
        if (event.change === 'down' && event.note !== null && !this.configIsOver)
          open(this.absences, event.worker, atMs).causes.add(event.note);
        break;
      case 'stalled':
        this.stalls.count++;
        this.stalls.totalMs += event.duration_ms;
        if (currentStage !== null) this.stalls.stages.add(currentStage);
        break;
      case 'warning':
        this.hasOtherCauses ||= OTHER_CAUSES.includes(event.warning.code);
        break;
      case 'set-aside':
        this.setPaused(event.all ? [SESSION] : event.workers, atMs);
    }
    this.lastMs = atMs;
    if (currentStage === null) return;
    for (const outage of this.outages) if (outage.sinceMs !== null) outage.stages.add(currentStage);
  }

  /** `frozen` counts the completed samples that the timings leave out. `nowMs` defaults to the last event. */
  warnings(frozen: number, staged: boolean, noun: string, nowMs: number = this.lastMs): Warning[] {
    const duration = ({ totalMs, sinceMs, stages }: Pick<Outage, 'totalMs' | 'sinceMs' | 'stages'>): string =>
      formatDuration(totalMs + nowMs - (sinceMs ?? nowMs)) +
      (staged && stages.size > 0 ? `, in ${listStages([...stages])}` : '');
    const leftOut = (cause: string): string[] => {
      const why = this.hasOtherCauses ? 'for this and other causes' : `that ${cause} froze`;
      return frozen === 0 ? [] : [`The timings leave out ${pluralize(frozen, `completed ${noun}`)} ${why}.`];
    };
    // A lost node has one warning for all its workers.
    const absences = [...this.absences].filter(([worker, { count }]) => count > 1 || !this.lostWorkers.has(worker));
    const warnings = absences.map(([worker, outage]) =>
      makeWarning(
        'worker_absent',
        `${worker} was down for part of the session.`,
        `${worker} went down ${pluralize(outage.count, 'time')} (${[...outage.causes].join('; ')}) for a total of ${duration(outage)}.`,
        `If that was unexpected, read its log: benchtop logs --worker ${worker}`,
      ),
    );
    const pauses = [...this.pauses].map(
      ([who, outage]) => `${who} was paused or held ${pluralize(outage.count, 'time')} for ${duration(outage)}.`,
    );
    const { stalls } = this;
    if (pauses.length === 0 && stalls.count === 0 && this.hasOtherCauses) return warnings;
    if (stalls.count === 0) pauses.push(...leftOut('a pause'));
    if (pauses.length > 0) warnings.push(makeWarning('paused', 'The load was interrupted.', ...pauses, AFTER_A_PAUSE));
    if (stalls.count === 0) return warnings;
    const stalled = makeWarning(
      'client_stalled',
      'benchtop itself stalled, and could neither send nor read.',
      `It stalled ${pluralize(stalls.count, 'time')} for ${duration({ ...stalls, sinceMs: null })}.`,
      ...leftOut(pauses.length === 0 ? 'a stall' : 'a stall or a pause'),
      ...(frozen === 0 ? [] : ['The server may have worked on them meanwhile, so throughput may read high.']),
      'Check whether this machine was swapping, suspended or short of CPU.',
    );
    return [...warnings, stalled];
  }

  private get outages(): Outage[] {
    return [...this.absences.values(), ...this.pauses.values()];
  }

  private setPaused(paused: string[], atMs: number): void {
    for (const [who, outage] of this.pauses) if (!paused.includes(who)) close(outage, atMs);
    for (const who of paused) if ((this.pauses.get(who)?.sinceMs ?? null) === null) open(this.pauses, who, atMs);
  }
}

function open(outages: Map<string, Outage>, who: string, atMs: number): Outage {
  const outage = outages.get(who) ?? { count: 0, causes: new Set(), stages: new Set(), totalMs: 0, sinceMs: null };
  outages.set(who, outage);
  outage.count++;
  outage.sinceMs ??= atMs;
  return outage;
}

function close(outage: Outage | undefined, atMs: number): void {
  if (outage === undefined || outage.sinceMs === null) return;
  outage.totalMs += atMs - outage.sinceMs;
  outage.sinceMs = null;
}
