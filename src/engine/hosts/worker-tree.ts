import { succeeded } from '../processes/describe-exit.js';
import type { TreeEvent, TreeHandle } from '../processes/guardian.js';
import type { TreeExit } from '../processes/messages.js';
import type { Hosts, WorkerSpec } from './host.js';

/** Starts a worker's process on its host. If the worker spans nodes, its processes pause, fail and end as one tree. */
export function spawnOnHosts(
  hosts: Pick<Hosts, 'get'>,
  { followers = [], ...head }: WorkerSpec,
  onEvent: (event: TreeEvent) => void,
): TreeHandle {
  if (followers.length === 0) return hosts.get(head.host).spawn(head, onEvent);
  let headPid: number | undefined;
  let failure: TreeExit | undefined;
  const kill = (graceMs?: number): void => {
    for (const member of members) member.kill(graceMs);
  };
  const members = [head, ...followers].map((spec): TreeHandle => {
    const member = hosts.get(spec.host).spawn(spec, (event) => {
      if (event.event === 'pid' && spec === head) headPid = event.pid;
      onEvent(event.event === 'pid' ? { ...event, pid: headPid ?? event.pid } : event);
    });
    void member.ended.then((ending) => {
      // The ranks of a job that succeeds end at different times, so only a failure ends the others.
      if (failure !== undefined || ending.signalled || succeeded(ending)) return;
      failure = withHostNamed(ending, spec.host);
      kill();
    });
    return member;
  });
  const onAll = async (action: (member: TreeHandle) => Promise<number[]>): Promise<number[]> =>
    (await Promise.all(members.map(action))).flat();
  return {
    ended: Promise.all(members.map(({ ended }) => ended)).then((endings) => joinExits(endings, failure)),
    pause: () => onAll((member) => member.pause()),
    resume: () => Promise.all(members.map((member) => member.resume())),
    signal: (name) => onAll((member) => member.signal(name)),
    kill,
  };
}

/** The first failure explains the end of the group. Its output is always that of rank 0. */
function joinExits(endings: TreeExit[], failure: TreeExit | undefined): TreeExit {
  const head = endings[0] as TreeExit;
  const spans = endings.flatMap(({ span }) => span ?? []);
  const fromMs = Math.min(...spans.map((span) => span.fromMs));
  return {
    ...(failure ?? endings.find(({ signalled }) => signalled) ?? head),
    stdout: head.stdout,
    span: spans.length === 0 ? null : { fromMs, toMs: Math.max(...spans.map((span) => span.toMs)) },
    survivors: endings.flatMap(({ survivors }) => survivors),
  };
}

function withHostNamed(ending: TreeExit, host: string | undefined): TreeExit {
  const named = (text: string): string => `[${host}] ${text}`;
  const { lastLines, lastError, cause } = ending;
  return {
    ...ending,
    lastLines: lastLines.map(named),
    lastError: lastError && named(lastError),
    cause: cause && { ...cause, text: named(cause.text) },
  };
}
