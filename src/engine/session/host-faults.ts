import type { HostListener } from '../hosts/host.js';
import { HOST_LOST } from '../protocol/hosts.js';
import { formatDuration } from '../util/format.js';
import { cancellation } from './abort-reason.js';
import { applyControl } from './controls.js';
import type { Session } from './session.js';

/** Returns what a session does when one of its nodes fails, or its allocation ends. `id` is the session's. */
export function hostListener(session: Session, id: string): HostListener {
  const { noun } = session.parts.target.capabilities;
  const next = `Run what is left with: benchtop continue ${id}`;
  return {
    lost(host, cause, othersAreLeft) {
      if (session.phase === 'ending') return;
      const summary = `${host} was lost: ${cause}.`;
      // A configuration that has lost a node is no longer the one to be measured.
      if (!othersAreLeft || session.parts.plan.grid) return session.conclude('failed', `${summary}\n${next}`);
      const reason = cancellation(HOST_LOST, `${host} was lost`);
      session.inFlight.abort(host, reason);
      for (const worker of session.workers.filter(({ launchSpec }) => launchSpec.hosts.includes(host))) {
        session.inFlight.abort(worker, reason);
        worker.instance?.fail({ note: `${host} was lost`, summary, advice: next }, 'never');
      }
      session.warn({
        code: HOST_LOST,
        host,
        message: `${summary} Its ${noun}s run again on the other nodes, and the figures from then on are those of fewer nodes.`,
      });
    },
    stalled(host, durationMs) {
      session.inFlight.disturb(host);
      session.warn({
        code: 'agent_stalled',
        host,
        message: `benchtop's agent on ${host} did not run for ${formatDuration(1000 * Math.ceil(durationMs / 1000))}, so its ${noun}s of that time are left out of the timings.\nCheck that node for swapping, or for too few cores.`,
      });
    },
    allocationEnds(cause, isOver) {
      if (session.phase === 'ending') return;
      session.warn({ code: 'allocation_ended', message: `${cause} The session was stopped.\n${next}` });
      if (isOver) session.conclude('stopped');
      // If the user resumes the session meanwhile, it runs until Slurm ends it.
      else applyControl(session, { verb: 'stop', now: true }).catch(() => undefined);
    },
  };
}
