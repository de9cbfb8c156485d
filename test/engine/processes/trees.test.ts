import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeExit } from '../../../src/engine/processes/describe-exit.js';
import { kill, readProc, stateOf } from '../../support/box.js';
import { allAre, Bench, bystander, childrenOf, parentOf, processesIn, statesOf, type TestTree } from './bench.js';

/** Overwrites the arguments and the environment that others can read, as setproctitle does. */
const RETITLE = `perl -e '$0 = "x" x 1e6; $| = 1; print "pid $$\\n"; sleep 60'`;

const ESCAPES = {
  'nested shells': `sh -c 'sh -c "$IDLE"; :' &`,
  setsid: 'setsid sh -c "$IDLE" &',
  'a double fork': '(setsid sh -c "$IDLE" &);',
  'env -i': '(env -i setsid sh -c "$IDLE" &);',
  'a new title': `(setsid ${RETITLE} &);`,
  'closed pipes': `(setsid sh -c 'echo pid $$; exec sleep 60 >&- 2>&-' &);`,
};

async function steer(tree: TestTree, pids: number[], untouched: number[] = []): Promise<void> {
  expect(await tree.pause()).toEqual([]);
  allAre('T', pids);
  allAre('runs', untouched);
  await tree.resume();
  allAre('runs', pids);
  tree.kill();
  expect(await tree.ended).toMatchObject({ signalled: true, survivors: [] });
  allAre('gone', pids);
  allAre('runs', untouched);
}

test('pause, resume and kill reach every kind of descendant, and nobody else', async () => {
  const bench = new Bench();
  const script = `${Object.values(ESCAPES).join(' ')} exec sh -c "$IDLE"`;
  const count = Object.keys(ESCAPES).length + 1;
  const [older, tree, newer] = [bench.sh(script), bench.sh(script), bench.sh(script)];
  const pids = await tree.pids(count);
  await steer(tree, pids, [...(await older.pids(count)), ...(await newer.pids(count)), bystander()]);
});

test('what the first process leaves behind is ended with it', async () => {
  const bench = new Bench();
  const neighbour = await bench.sh('exec sh -c "$IDLE"').pids(1);
  for (const [name, launch] of Object.entries(ESCAPES)) {
    const tree = bench.sh(`${launch} echo pid $$; exec sleep 60`);
    const pids = await tree.pids(2);
    kill(tree.notices.find((notice) => notice.event === 'pid')?.pid, 'SIGTERM');
    await tree.ended;
    expect(statesOf([...pids, ...neighbour]), name).toBe('gone gone runs');
  }
});

test("an outside process with a copy of a worker's environment and limits is not signalled", async () => {
  const tree = new Bench().sh('echo $BENCHTOP_TREE; exec sh -c "$IDLE"');
  const pids = await tree.pids(1);
  const mark = tree.log().split('\n')[0] ?? '';
  const stranger = bystander({ BENCHTOP_TREE: mark });
  execFileSync('prlimit', [`--pid=${stranger}`, `--locks=${mark}:`]);
  await steer(tree, pids, [stranger]);
});

test('where the limit cannot be set, the environment tells the trees apart', async () => {
  const bench = new Bench();
  execFileSync('prlimit', [`--pid=${await bench.pid()}`, '--locks=100:100']);
  const script = `echo $SPT_NOENV; ${ESCAPES['a double fork']} (env -i sh -c "$IDLE" &); exec sh -c "$IDLE"`;
  const [neighbour, tree] = [bench.sh(script), bench.sh(script)];
  const pids = await tree.pids(3);
  expect(readProc(pids[0] ?? 0, 'limits')).toMatch(/file locks +100 /);
  expect(tree.log()).toMatch(/^1\n/);
  await steer(tree, pids, await neighbour.pids(3));
});

test('an orphan that has shed every sign goes with the last tree that could have started it', async () => {
  const bench = new Bench();
  const script = '(env -i prlimit --locks=100 setsid sh -c "$IDLE" &); exec sleep 60';
  const alone = bench.sh(script);
  await steer(alone, await alone.pids(1));

  const innocent = bench.sh('exec sh -c "$IDLE"');
  await innocent.pids(1);
  const guilty = bench.sh(script);
  const orphans = await guilty.pids(1);
  await innocent.pause();
  allAre('runs', orphans);
  for (const tree of [guilty, innocent]) tree.kill();
  await Promise.all([guilty.ended, innocent.ended]);
  allAre('gone', orphans);
});

test('a process whose first thread has died is still paused and ended', async () => {
  const tree = new Bench().python(`
import ctypes, os, threading, time
threading.Thread(target=time.sleep, args=[60]).start()
print('pid', os.getpid())
ctypes.CDLL(None).pthread_exit(0)`);
  const [pid] = await tree.pids(1);
  await expect.poll(() => stateOf(pid)).toBe(null);
  const threads = readdirSync(`/proc/${pid}/task`).map(Number);
  await steer(
    tree,
    threads.filter((thread) => thread !== pid),
  );
});

test('a tree that forks all the time is paused and ended whole', async () => {
  const bench = new Bench();
  const tree = bench.sh('', {
    argv: [
      'perl',
      '-MPOSIX',
      '-e',
      '$| = 1; for (1..300) { fork or do { setsid; print "x"; sleep 60; exit }; select undef, undef, undef, 0.002 } sleep 60',
    ],
  });
  for (let round = 1; round <= 3; round++) {
    await expect.poll(() => tree.log().length, { interval: 5 }).toBeGreaterThan(10 * round);
    await tree.pause();
    allAre('T', processesIn(bench.dir));
    await tree.resume();
  }
  tree.kill();
  await tree.ended;
  expect(processesIn(bench.dir)).toEqual([]);
});

test('a process that keeps moving to a new PID is paused and ended', async () => {
  const bench = new Bench();
  // Each of its lives is shorter than a look at /proc. It gives up by itself after 20,000 of them.
  const hop = `perl -e '$| = 1; for (1..20000) { fork and exit; print "x" } print "done"'`;
  const tree = bench.sh(`setsid ${hop}; exec sleep 60`);
  await expect.poll(() => statSync(tree.logPath, { throwIfNoEntry: false })?.size).toBeGreaterThan(50);
  await tree.pause();
  const pids = processesIn(bench.dir);
  expect(pids.length).toBeGreaterThan(1);
  allAre('T', pids);
  await tree.resume();
  tree.kill(50);
  expect((await tree.ended).lastLines.join()).not.toContain('done');
  expect(processesIn(bench.dir)).toEqual([]);
});

test('a stopped process gets to handle SIGTERM, and its clean-up may start commands', async () => {
  const tree = new Bench().sh(`trap 'sleep 0.2 && echo saved; exit 7' TERM; sh -c "$IDLE" & wait`);
  await tree.pids(1);
  await tree.pause();
  tree.kill(30_000);
  expect(await tree.ended).toMatchObject({
    exit: { code: 7 },
    signalled: true,
    lastLines: expect.arrayContaining(['saved']),
  });
});

test('a process that ignores SIGTERM gets SIGKILL, and a second kill can shorten the grace', async () => {
  const tree = new Bench().sh(`trap '' TERM; (setsid sh -c "$IDLE" &); exec sh -c "$IDLE"`);
  const pids = await tree.pids(2);
  tree.kill(600_000);
  tree.kill(50);
  const ending = await tree.ended;
  expect(describeExit(ending)).toBe('SIGKILL');
  allAre('gone', pids);
});

test('a SIGKILL from outside is reported as such, even if benchtop sends one afterwards', async () => {
  const tree = new Bench().sh('exec sh -c "$IDLE"');
  const [pid] = await tree.pids(1);
  kill(pid, 'SIGKILL');
  await expect.poll(() => stateOf(pid)).toBe(null);
  tree.kill();
  expect(describeExit(await tree.ended)).toContain('SIGKILL, not sent by benchtop');
});

test('requests that are sent without waiting take effect in turn', async () => {
  const bench = new Bench();
  const tree = bench.sh('exec sleep 60');
  await Promise.all([tree.pause(), tree.resume(), tree.pause()]);
  const pids = processesIn(bench.dir);
  expect(statesOf(pids)).toBe('T');
  await Promise.all([tree.pause(), tree.resume()]);
  allAre('runs', pids);
  const stillborn = bench.sh('exec sleep 60');
  stillborn.kill();
  expect(await stillborn.ended).toMatchObject({ signalled: true });
  expect(await stillborn.pause()).toEqual([]);
});

test('adopted orphans are reaped, and no descriptor is leaked', async () => {
  const bench = new Bench();
  const guardian = await bench.pid();
  const descriptors = (pid = guardian): number => readdirSync(`/proc/${pid}/fd`).length;
  await bench.sh('', { argv: ['/no/such/command'] }).ended;
  const before = descriptors();
  const tree = bench.sh('for i in $(seq 30); do (true &); done; exec sh -c "$IDLE"');
  const pids = await tree.pids(1);
  expect(parentOf(pids[0])).toBe(guardian);
  await expect.poll(() => childrenOf(guardian)).toEqual(pids);
  // Any process also inherits what the test itself was handed.
  const plain = bystander();
  await expect.poll(() => descriptors(pids[0]) - descriptors(plain)).toBe(0);
  tree.kill();
  await tree.ended;
  for (const argv of [['/no/such/command'], ['nul\0'], []])
    expect(await bench.sh('', { argv }).ended).toMatchObject({ exit: { kind: 'unstarted' } });
  expect(childrenOf(guardian)).toEqual([]);
  await expect.poll(descriptors).toBe(before);
});
