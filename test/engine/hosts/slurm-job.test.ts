import { expect, test } from 'vitest';
import { parseJob } from '../../../src/engine/hosts/slurm/commands.js';

const RUNNING =
  'JobId=7 JobName=x JobState=RUNNING Reason=None Restarts=1 TimeLimit=00:10:00 EndTime=1800000000 ReqNodeList=(null) NodeList=n[1-3] NumNodes=3' +
  '   Nodes=n[1-2] CPU_IDs=0-3 Mem=100 GRES=gpu:a100:2(IDX:0-1),gpu:h100:1(IDX:2)   Nodes=n3 CPU_IDs=0 Mem=100 GRES= MinCPUsNode=1';

test("a job's state, nodes and end are read", () => {
  expect(parseJob(RUNNING)).toEqual({
    state: 'RUNNING',
    reason: 'None',
    restarts: 1,
    nodes: 'n[1-3]',
    endsAtMs: 1.8e12,
    gpuCounts: [],
  });
  expect(parseJob(RUNNING.replace('00:10:00', 'UNLIMITED')).endsAtMs).toBeNull();
  expect(parseJob('').state).toBe('GONE');
});

test('GPUs that were asked for as a total are counted for each node', () => {
  expect(parseJob(`${RUNNING} TresPerJob=gres:gpu:6`).gpuCounts).toEqual([
    { nodes: 'n[1-2]', count: 3 },
    { nodes: 'n3', count: 0 },
  ]);
});
