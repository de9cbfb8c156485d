import { type AgentLauncher, agentVersion } from '../../../engine/hosts/remote/agent-command.js';
import { RemoteHost } from '../../../engine/hosts/remote/remote-host.js';
import { RemoteLogs } from '../../../engine/hosts/remote/remote-logs.js';
import { holdsWithin } from '../../../engine/util/deadline.js';
import { messageOf } from '../../../engine/util/errors.js';
import { formatDuration, formatLatency } from '../../../engine/util/format.js';
import { closeAgents } from '../nodes/close-agents.js';
import { tried } from './all.js';
import type { Finding } from './finding.js';
import { judgeGpus } from './gpus.js';
import { checkNodeJs, checkProcesses } from './node-processes.js';

const SAMPLING = { subsamples: 1, subsampleIntervalMs: 200 };
const READING_WAIT_MS = 5000;
const SLOW_ROUND_TRIP_MS = 50;
const NOTABLE_OFFSET_MS = 1000;

interface NodeFindings {
  host: string;
  findings: Finding[];
}

/** Checks all the nodes at once, each through an agent as a session would start it. */
export async function checkNodes(launchers: AgentLauncher[]): Promise<NodeFindings[]> {
  const options = { logs: new RemoteLogs(), graceMs: null, sampler: SAMPLING };
  const reached: RemoteHost[] = [];
  const check = async (launcher: AgentLauncher): Promise<NodeFindings> => {
    const findings = await RemoteHost.connect(launcher, options).then(
      (node) => {
        reached.push(node);
        return checkReached(node, launcher);
      },
      (error: unknown) => {
        const [seen = '', advice = launcher.advice] = messageOf(error).split('\n');
        return [agentFault(seen, advice)];
      },
    );
    return { host: launcher.host, findings };
  };
  return Promise.all(launchers.map(check)).finally(() => closeAgents(reached.map(({ agent }) => agent)));
}

async function checkReached(node: RemoteHost, { advice }: AgentLauncher): Promise<Finding[]> {
  let lossCause = 'its agent has ended';
  node.agent.onLost = async (cause) => {
    lossCause = cause;
  };
  const findings = await Promise.all([
    tried('Node.js', () => checkNodeJs(node)),
    tried('GPUs', () => checkGpus(node)),
    checkLink(node),
    tried('directory', () => checkDirectory(node)),
    tried('processes', () => checkProcesses(node)),
  ]);
  // The other findings of a lost node would only be consequences of that.
  if (node.isLost) return [agentFault(`${node.name} was lost during the checks: ${lossCause}`, advice)];
  const seen = `answers as ${node.address}, with the same benchtop ${agentVersion()}`;
  return [{ subject: 'agent', verdict: 'ok', seen }, ...findings.flat()];
}

function agentFault(seen: string, advice: string): Finding {
  return { subject: 'agent', verdict: 'fail', seen, advice };
}

async function checkGpus({ sampler, env }: RemoteHost): Promise<Finding[]> {
  const hasReading = (): boolean => sampler.listing.kind === 'unavailable' || sampler.gpus().length > 0;
  if (!(await holdsWithin(READING_WAIT_MS, hasReading)))
    throw new Error('no reading came. See what nvidia-smi says there.');
  return judgeGpus(sampler.listing, sampler.gpus(), { env, contained: false });
}

function checkLink(node: RemoteHost): Finding[] {
  const { round_trip_ms: roundTripMs, clock_offset_ms: aheadMs } = node.status();
  const link = { subject: 'round trip', seen: formatLatency(roundTripMs) };
  const offset = `${formatDuration(Math.abs(aheadMs))} ${aheadMs < 0 ? 'behind' : 'ahead of'} this machine`;
  const clock = { subject: 'clock', seen: aheadMs === 0 ? "agrees with this machine's" : offset };
  return [
    roundTripMs < SLOW_ROUND_TRIP_MS
      ? { ...link, verdict: 'ok' }
      : {
          ...link,
          verdict: 'warn',
          advice:
            'Each request waits this long to be sent, which lowers closed-loop throughput. Start benchtop nearer to the node.',
        },
    Math.abs(aheadMs) < NOTABLE_OFFSET_MS
      ? { ...clock, verdict: 'ok' }
      : {
          ...clock,
          verdict: 'note',
          advice: "No figure depends on it, but the times that workers print will differ. Check the node's NTP.",
        },
  ];
}

/** A session can name another directory, so a missing one is no failure. */
async function checkDirectory({ agent }: RemoteHost): Promise<Finding> {
  const cwd = process.cwd();
  return agent.call('checkProgram', { command: null, cwd, env: {} }).then(
    (): Finding => ({ subject: 'directory', verdict: 'ok', seen: `${cwd} exists` }),
    (error: unknown): Finding => {
      const [seen = '', advice] = messageOf(error).split('\n');
      return { subject: 'directory', verdict: 'warn', seen, advice };
    },
  );
}
